about: "The XPENDING summary gives each consumer's count as an integer rather than a string."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XPENDING s g
    expect: [1, 1-0, 1-0, [[a, "1"]]]
