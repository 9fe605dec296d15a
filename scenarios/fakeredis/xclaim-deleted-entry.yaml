about: "XCLAIM keeps the row of a deleted entry."
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XADD s MAXLEN 1 2-0 f v
    expect: 2-0
  - run: XCLAIM s g a 3600000 1-0
    expect: []
  - run: XPENDING s g - + 10
    expect: []
