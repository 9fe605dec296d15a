about: "`XREAD +` fails on a stream that never had an entry."
profiles: [redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREAD STREAMS s +
    expect: null
