about: A reader that drops while it is blocked is given nothing afterwards.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    client: worker
  - crash: worker
  - XADD s 1-0 f v
  - run: XPENDING s g - + 10
    expect: []
  - run: XREADGROUP GROUP g b STREAMS s >
    expect: [[s, [[1-0, [f, v]]]]]
