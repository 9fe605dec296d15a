about: "An idle time wraps around when the clock steps back."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - advance: -1ms
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 1]]
