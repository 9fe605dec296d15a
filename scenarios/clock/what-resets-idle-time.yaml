about: History reads and claims, with JUSTID too, reset the idle time. IDLE sets it freely.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - advance: 10m
  - XREADGROUP GROUP g a STREAMS s 1
  - XCLAIM s g b 0 3-0 JUSTID
  - advance: 5s
  - run: XPENDING s g - + 10
    expect: [[1-0, a, 605000, 1], [2-0, a, 5000, 2], [3-0, b, 5000, 1]]
  - XCLAIM s g a 0 1-0 IDLE 7 JUSTID
  - run: XPENDING s g - + 1
    expect: [[1-0, a, 7, 1]]
