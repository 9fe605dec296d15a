about: "Sweeping a deleted entry out of the pending list leaves the pending count unchanged."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XDEL s 1-0
  - XAUTOCLAIM s g b 0 0
  - XINFO GROUPS s
