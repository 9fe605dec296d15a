about: Since 7.2, deleting the key gives a blocked group reader NOGROUP.
profiles: [redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    client: worker
    expect: {error: NOGROUP}
  - run: DEL s
    expect: 1
