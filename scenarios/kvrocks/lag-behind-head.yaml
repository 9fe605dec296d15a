about: "Lag is wrong for a group that a trim has overtaken."
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XGROUP CREATE s g 1-0 ENTRIESREAD 1
  - XTRIM s MAXLEN 1
  - XINFO GROUPS s
