about: A crashed consumer's entries go to whoever claims them.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - run: XREADGROUP GROUP g a STREAMS s >
    client: worker
  - crash: worker
  - run: XCLAIM s g b 0 1-0
    expect: [[1-0, [f, v]]]
  - XAUTOCLAIM s g c 0 2-0
  - run: XPENDING s g - + 10
    expect: [[1-0, b, {any: true}, 2], [2-0, c, {any: true}, 2]]
