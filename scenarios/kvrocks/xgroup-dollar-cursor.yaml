about: "`$` stands for the last live entry, and not the last ID."
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - run: XDEL s 1-0
    expect: 1
  - XGROUP CREATE s g $
  - run: XINFO GROUPS s
    expect: [[name, g, consumers, 0, pending, 0, last-delivered-id, 1-0, entries-read, null, lag, 0]]
