about: "XPENDING leaves out the entry at the end of the range."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XPENDING s g 1-0 1-0 10
    expect: [[1-0, a, {any: true}, 1]]
