about: "A trim raises max-deleted-entry-id."
steps:
  - XADD s 1-0 f v
  - XTRIM s MINID 2-0
  - XINFO STREAM s
