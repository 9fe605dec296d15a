about: "A blocked group reader woken with nothing to read returns instead of waiting on."
steps:
  - XGROUP CREATE s g 5-0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    client: b
  - XADD s 1-0 f v
