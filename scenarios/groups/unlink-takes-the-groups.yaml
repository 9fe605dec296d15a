about: UNLINK removes a stream at once, with its groups and pending entries.
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: UNLINK s t
    expect: 1
  - XADD s 1-0 f v
  - run: XINFO GROUPS s
    expect: []
