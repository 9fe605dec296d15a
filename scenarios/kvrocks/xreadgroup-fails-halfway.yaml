about: "A read of several keys that fails on one has already read the others."
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a STREAMS t s 0 0
    client: c1
    unread: true
  - run: XINFO GROUPS s
    expect: [[name, g, consumers, 0, pending, 0, last-delivered-id, 0-0, entries-read, null, lag, 0]]
