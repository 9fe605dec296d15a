about: A stream that is being capped can always be described.
tries: 20000
steps:
  - XADD s 1-0 f v
  - race:
      writer: [XADD s MAXLEN 1 2-0 f v, XADD s MAXLEN 1 3-0 f v, XADD s MAXLEN 1 4-0 f v, XADD s MAXLEN 1 5-0 f v]
      watcher: [XINFO STREAM s, XINFO STREAM s, XINFO STREAM s, XINFO STREAM s]
