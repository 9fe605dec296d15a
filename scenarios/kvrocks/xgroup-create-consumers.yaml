about: "XINFO CONSUMERS lists another group's consumers."
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s h 0 MKSTREAM
  - run: XAUTOCLAIM s h a 1 0
    expect: [0-0, [], []]
  - XGROUP CREATE s g 0
  - run: XINFO CONSUMERS s g
    expect: []
