about: CREATE needs the key or MKSTREAM, a new name, and a stream.
steps:
  - run: XGROUP CREATE s g 0
    expect: {error: ERR}
  - run: XGROUP CREATE s g 0 MKSTREAM
    expect: OK
  - run: TYPE s
    expect: stream
  - run: XLEN s
    expect: 0
  - run: XGROUP CREATE s g 0
    expect: {error: BUSYGROUP}
  - SET t x
  - run: XGROUP CREATE t g 0 MKSTREAM
    expect: {error: WRONGTYPE}
