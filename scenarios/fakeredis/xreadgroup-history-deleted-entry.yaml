about: "A history read raises the delivery count of a deleted entry."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XDEL s 1-0
    expect: 1
  - run: XREADGROUP GROUP g a STREAMS s 0
    expect: [[s, [[1-0, null]]]]
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 1]]
