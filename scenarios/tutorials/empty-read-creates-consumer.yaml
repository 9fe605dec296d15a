about: Since 7.2, a read that finds nothing creates its consumer.
profiles: [redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a STREAMS s >
    expect: null
  - run: XGROUP CREATECONSUMER s g a
    expect: 0
