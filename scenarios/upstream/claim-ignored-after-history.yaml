about: XREADGROUP ignores CLAIM for the keys that follow a history read.
profiles: [redis-8.4, redis-8.6, redis-8.8]
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XGROUP CREATE t g 0 MKSTREAM
  - run: XREADGROUP GROUP g b CLAIM 0 STREAMS t s 0 >
    expect: [[t, []], [s, [[1-0, [f, v], {any: true}, 1]]]]
