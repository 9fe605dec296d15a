about: "A blocked group reader woken with nothing to read returns instead of waiting on."
steps:
  - XGROUP CREATE s g 5-0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    client: b
  - run: XADD s 1-0 f v
    expect: 1-0
