about: "XCLAIM leaves a deleted entry in the pending list."
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XDEL s 1-0
    expect: 1
  - run: XCLAIM s g b 0 1-0
    expect: []
  - run: XPENDING s g
    expect: [0, null, null, null]
