about: "A history read looks at the stream rather than the consumer's pending entries."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XREADGROUP GROUP g a STREAMS s 0
    expect: [[s, [[1-0, [f, v]]]]]
