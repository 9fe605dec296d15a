about: "XCLAIM LASTID does not move the group forward."
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a COUNT 1 STREAMS s >
  - XCLAIM s g b 0 1-0 LASTID 2-0
  - XINFO GROUPS s
