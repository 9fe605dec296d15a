about: By design, a history read raises the delivery count on the primary only.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XREADGROUP GROUP g a STREAMS s >
  - XREADGROUP GROUP g a STREAMS s 0
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 2]]
  - recover: replica
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 1]]
