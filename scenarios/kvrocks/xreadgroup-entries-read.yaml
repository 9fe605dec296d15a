about: "A read leaves entries-read too low."
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XINFO GROUPS s
    expect: [[name, g, consumers, 1, pending, 1, last-delivered-id, 1-0, entries-read, 1, lag, 0]]
