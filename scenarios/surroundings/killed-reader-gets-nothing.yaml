about: An entry is not handed to a reader that CLIENT KILL has ended.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - {run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >, client: reader}
  - {run: CLIENT KILL ID reader, expect: 1}
  - XADD s 1-0 f v
  - {run: XPENDING s g - + 10, expect: []}
