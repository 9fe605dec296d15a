about: "A claim does not move the per-consumer pending count."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XCLAIM s g b 0 1-0
  - XINFO CONSUMERS s g
