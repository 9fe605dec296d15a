about: "A claim of several entries leaves the old owner's pending count too high."
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XCLAIM s g b 0 1-0 2-0
  - XINFO CONSUMERS s g
