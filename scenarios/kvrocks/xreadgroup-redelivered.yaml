about: "An entry that is delivered again after SETID is counted as pending twice."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XGROUP SETID s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XINFO GROUPS s
