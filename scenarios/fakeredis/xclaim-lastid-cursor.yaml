about: "XCLAIM ignores LASTID."
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XCLAIM s g a 1 LASTID 1-0
  - XINFO GROUPS s
