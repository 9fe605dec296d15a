about: "XGROUP DESTROY destroys another group too."
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XGROUP CREATE s h 0
  - run: XGROUP DESTROY s g
    expect: 1
  - run: XINFO GROUPS s
    expect: [[name, h, consumers, 0, pending, 0, last-delivered-id, 0-0, entries-read, null, lag, 0]]
