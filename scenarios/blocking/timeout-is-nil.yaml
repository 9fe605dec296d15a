about: A BLOCK timeout gives nil, and not an empty array.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 1 STREAMS s >
    expect: null
