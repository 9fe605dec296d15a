about: "`inactive` counts from attempts, and is never -1."
profiles: [redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XCLAIM s g a 1 0
    expect: []
  - run: XINFO CONSUMERS s g
    expect: [[name, a, pending, 0, idle, {any: true}, inactive, {any: true}]]
