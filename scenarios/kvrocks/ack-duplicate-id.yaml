about: "An ID given twice to XACK is counted twice."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XACK s g 1-0 1-0
    expect: 1
