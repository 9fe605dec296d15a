about: "Lag is wrong for a group that a trim has overtaken."
profiles: [redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8]
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XGROUP CREATE s g 1-0 ENTRIESREAD 1
  - run: XTRIM s MAXLEN 1
    expect: 2
  - run: XINFO GROUPS s
    expect: [[name, g, consumers, 0, pending, 0, last-delivered-id, 1-0, entries-read, 1, lag, 1]]
