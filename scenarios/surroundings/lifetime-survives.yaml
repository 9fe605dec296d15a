about: A time to live outlasts stream commands, a RENAME and a restart.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - EXPIRE s 3600
  - XADD s 1-0 f v
  - XREADGROUP GROUP g a STREAMS s >
  - XTRIM s MAXLEN 0
  - RENAME s t
  - recover: aof
  - {run: PERSIST t, expect: 1}
