about: A blocked group reader is released when the database is emptied.
profiles: [redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - {run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >, client: reader, expect: {error: NOGROUP}}
  - FLUSHDB
