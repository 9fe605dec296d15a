about: NOACK makes no pending row, and COUNT limits each stream on its own.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XGROUP CREATE t g 0 MKSTREAM
  - XADD t 1-0 f v
  - XADD t 2-0 f v
  - run: XREADGROUP GROUP g a COUNT 2 NOACK STREAMS s t > >
    expect: [[s, [[1-0, [f, v]], [2-0, [f, v]]]], [t, [[1-0, [f, v]], [2-0, [f, v]]]]]
  - run: XPENDING s g - + 10
    expect: []
