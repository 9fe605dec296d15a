about: "A history read includes the ID that it should start after."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XREADGROUP GROUP g a STREAMS s 1-0
    expect: [[s, []]]
