about: "A history read with no COUNT gives one entry."
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XREADGROUP GROUP g a STREAMS s 0
    expect: [[s, [[1-0, [f, v]], [2-0, [f, v]]]]]
