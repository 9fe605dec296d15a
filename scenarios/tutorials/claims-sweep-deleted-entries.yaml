about: Since 7.0, claiming a deleted entry drops its row.
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - XDEL s 1-0 2-0
  - run: XCLAIM s g b 0 1-0
    expect: []
  - run: XAUTOCLAIM s g b 0 0-0 JUSTID
    expect: [0-0, [3-0], [2-0]]
  - run: XPENDING s g - + 10
    expect: [[3-0, b, {any: true}, 1]]
