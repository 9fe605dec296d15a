about: "A claim of several entries leaves the old owner's pending count too high."
profiles: [redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XCLAIM s g b 0 1-0 2-0
    expect: [[1-0, [f, v]], [2-0, [f, v]]]
  - run: XINFO CONSUMERS s g
    expect: [[name, a, pending, 0, idle, {any: true}, inactive, {any: true}], [name, b, pending, 2, idle, {any: true}, inactive, {any: true}]]
