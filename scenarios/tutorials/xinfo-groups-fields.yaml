about: Since 7.0, XINFO GROUPS has entries-read and lag.
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a STREAMS s >
  - run: XINFO GROUPS s
    expect: [[name, g, consumers, 1, pending, 3, last-delivered-id, 3-0, entries-read, 3, lag, 0]]
