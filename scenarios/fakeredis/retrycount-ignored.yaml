about: "XCLAIM ignores RETRYCOUNT."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XCLAIM s g b 0 1-0 RETRYCOUNT 7
    expect: [[1-0, [f, v]]]
  - run: XPENDING s g - + 10
    expect: [[1-0, b, {any: true}, 7]]
