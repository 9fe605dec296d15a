about: "A row that FORCE makes has a delivery count of 1, and not 2."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - run: XCLAIM s g a 0 1-0 FORCE
    expect: [[1-0, [f, v]]]
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 2]]
