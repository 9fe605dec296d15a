about: XAUTOCLAIM overflows a heap buffer if COUNT is huge, or is less than the deleted entries.
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XDEL s 1-0 2-0 3-0
  - run: XAUTOCLAIM s g b 0 0-0 COUNT 1
    expect: [2-0, [], [1-0]]
