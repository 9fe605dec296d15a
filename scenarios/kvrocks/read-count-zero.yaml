about: "XREAD COUNT 0 returns nothing instead of everything."
steps:
  - XADD s 1-0 f v
  - run: XREAD COUNT 0 STREAMS s 0
    expect: [[s, [[1-0, [f, v]]]]]
