about: "XCLAIM TIME gives the wrong idle time."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XCLAIM s g a 0 1-0 TIME 0
    expect: [[1-0, [f, v]]]
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 2]]
