about: CLAIM gives idle rows first, each with its idle time and earlier delivery count.
profiles: [redis-8.4, redis-8.6, redis-8.8]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - XADD s 4-0 f v
  - XCLAIM s g a 0 2-0 IDLE 70000 JUSTID
  - run: XREADGROUP GROUP g c CLAIM 60000 STREAMS s >
    expect: [[s, [[2-0, [f, v], {any: true}, 1], [4-0, [f, v], 0, 0]]]]
