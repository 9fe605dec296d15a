about: "`$` stands for the last live entry, and not the last ID."
steps:
  - XADD s 1-0 f v
  - XDEL s 1-0
  - XGROUP CREATE s g $
  - XINFO GROUPS s
