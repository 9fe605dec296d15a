about: "XCLAIM leaves a deleted entry in the pending list."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XDEL s 1-0
  - XCLAIM s g b 0 1-0
  - XPENDING s g
