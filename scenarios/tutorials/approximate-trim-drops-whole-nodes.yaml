about: MAXLEN ~ removes whole nodes, and so may remove nothing.
config: {stream-node-max-entries: 4}
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XADD s 4-0 f v
  - XADD s 5-0 f v
  - XADD s 6-0 f v
  - XADD s 7-0 f v
  - XADD s 8-0 f v
  - XADD s 9-0 f v
  - XADD s 10-0 f v
  - run: XTRIM s MAXLEN ~ 7
    expect: 0
  - run: XTRIM s MAXLEN ~ 5
    expect: 4
  - run: XLEN s
    expect: 6
