about: SETID keeps the pending list. A read above the new cursor takes rows from their owners, with a count of 1.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - XREADGROUP GROUP g a STREAMS s 0
  - run: XGROUP SETID s g 0
    expect: OK
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 2], [2-0, a, {any: true}, 2], [3-0, b, {any: true}, 1]]
  - run: XREADGROUP GROUP g b COUNT 1 STREAMS s >
    expect: [[s, [[1-0, [f, v]]]]]
  - run: XPENDING s g - + 10
    expect: [[1-0, b, {any: true}, 1], [2-0, a, {any: true}, 2], [3-0, b, {any: true}, 1]]
