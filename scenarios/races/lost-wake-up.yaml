about: A reader that blocks while an entry arrives gets that entry.
tries: 100000
steps:
  - XADD s 1-0 f v
  - race:
      reader: [XREAD BLOCK 0 STREAMS s 1-0]
      writer: [XADD s 2-0 f v]
