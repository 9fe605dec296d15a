about: A command that arrives in two pieces behind a blocked read does not run until more bytes come.
steps:
  - client: reader
    pipeline:
      - XREAD BLOCK 0 STREAMS s 0
      - {run: XLEN s, split: 10, expect: 1}
  - XADD s 1-0 f v
