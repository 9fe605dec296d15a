about: "`XREAD +` finds nothing once the newest entry has been deleted."
profiles: [redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XDEL s 2-0
  - run: XREAD STREAMS s +
    expect: [[s, [[1-0, [f, v]]]]]
