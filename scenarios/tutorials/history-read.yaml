about: A history read gives the consumer's own rows above the ID, raises their counts, and never waits.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - run: XREADGROUP GROUP g a STREAMS s 1
    expect: [[s, [[2-0, [f, v]]]]]
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 1], [2-0, a, {any: true}, 2], [3-0, b, {any: true}, 1]]
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s 9
    expect: [[s, []]]
