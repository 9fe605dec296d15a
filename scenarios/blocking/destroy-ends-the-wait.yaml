about: BLOCK 0 also ends when the group is destroyed.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    client: worker
    expect: {error: NOGROUP}
  - run: XGROUP DESTROY s g
    expect: 1
