about: "XCLAIM ignores LASTID."
profiles: [redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XCLAIM s g a 1 LASTID 1-0
    expect: []
  - run: XINFO GROUPS s
    expect: [[name, g, consumers, 1, pending, 0, last-delivered-id, 1-0, entries-read, null, lag, 0]]
