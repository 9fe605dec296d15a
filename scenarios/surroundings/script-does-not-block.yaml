about: Inside a script, a blocking read that finds nothing answers at once.
profiles: [redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - script:
      - {run: XREAD BLOCK 2500 STREAMS s $, expect: null}
