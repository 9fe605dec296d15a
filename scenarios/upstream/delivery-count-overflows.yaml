about: A delivery count of 2^63-1 turns negative at the next delivery.
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XCLAIM s g a 0 1-0 FORCE RETRYCOUNT 9223372036854775807
  - XCLAIM s g a 0 1-0
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 9223372036854775807]]
