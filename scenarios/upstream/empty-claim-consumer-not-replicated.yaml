about: A consumer that a claim creates reaches the log and replicas only if it takes something.
profiles: [redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XCLAIM s g a 0 1-0
  - recover: replica
  - run: XGROUP CREATECONSUMER s g a
    expect: 0
