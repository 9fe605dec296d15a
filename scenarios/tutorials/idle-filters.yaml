about: IDLE filters and does not sort. A claim takes only the rows that are old enough.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - XCLAIM s g a 0 2-0 IDLE 70000 JUSTID
  - XCLAIM s g b 0 3-0 IDLE 90000 JUSTID
  - run: XPENDING s g IDLE 60000 - + 10
    expect: [[2-0, a, {any: true}, 1], [3-0, b, {any: true}, 1]]
  - run: XCLAIM s g c 60000 1-0
    expect: []
  - XAUTOCLAIM s g c 60000 0-0 COUNT 10
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 1], [2-0, c, {any: true}, 2], [3-0, c, {any: true}, 2]]
