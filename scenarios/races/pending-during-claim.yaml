about: The XPENDING summary shows a claim whole, or not at all.
tries: 20000
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - race:
      claimer: [XAUTOCLAIM s g b 0 0]
      watcher: [XPENDING s g, XPENDING s g, XPENDING s g, XPENDING s g]
