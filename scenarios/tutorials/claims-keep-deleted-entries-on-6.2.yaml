about: On 6.2, the row of a deleted entry moves to the claimer.
profiles: [redis-6.2]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - XDEL s 1-0
  - run: XCLAIM s g b 0 1-0
    expect: [null]
  - run: XPENDING s g
    expect: [3, 1-0, 3-0, [[a, "1"], [b, "2"]]]
