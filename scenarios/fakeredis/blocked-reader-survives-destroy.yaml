about: "A blocked reader is not released when its group is destroyed."
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    client: b
    expect: {error: NOGROUP}
  - run: XGROUP DESTROY s g
    expect: 1
