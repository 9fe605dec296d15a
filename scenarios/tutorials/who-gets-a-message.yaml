about: XREAD tracks nothing. Each group sees every entry, and gives it to one consumer, once.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - run: XREAD COUNT 1 STREAMS s 0
    expect: [[s, [[1-0, [f, v]]]]]
  - run: XREAD COUNT 1 STREAMS s 0
    expect: [[s, [[1-0, [f, v]]]]]
  - run: XREADGROUP GROUP g a STREAMS s >
    expect: null
  - XGROUP CREATE s h 0
  - run: XREADGROUP GROUP h a COUNT 1 STREAMS s >
    expect: [[s, [[1-0, [f, v]]]]]
  - run: XACK s g 1-0
    expect: 1
  - run: XPENDING s h - + 10
    expect: [[1-0, a, {any: true}, 1]]
