about: "After an XDEL of IDs in falling order, XINFO STREAM says that there is no such key."
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XDEL s 2-0 1-0
  - XINFO STREAM s
