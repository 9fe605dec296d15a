about: DELCONSUMER leaves the cursor and the other consumers alone.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - run: XGROUP DELCONSUMER s g b
    expect: 1
  - run: XREADGROUP GROUP g a STREAMS s >
    expect: null
  - run: XPENDING s g
    expect: [2, 1-0, 2-0, [[a, "2"]]]
