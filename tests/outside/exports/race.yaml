about: Two readers and a writer. The entry goes to one reader, once.
tries: 300
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - race:
      one: [XREADGROUP GROUP g a COUNT 1 BLOCK 0 STREAMS s >, XACK s g 1-0]
      two: [XREADGROUP GROUP g b COUNT 1 BLOCK 0 STREAMS s >]
      writer: [XADD s 2-0 f v, XGROUP CREATE s g 0]
  - XPENDING s g - + 10
