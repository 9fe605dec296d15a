about: A reader waits for all of its timeout, and a server notices the end a little late.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 3600000 STREAMS s >
    client: early
    expect: [[s, [[1-0, [f, v]]]]]
  - run: XREADGROUP GROUP g b BLOCK 3600000 STREAMS s >
    client: late
    expect: null
  - advance: 3599999ms
  - XADD s 1-0 f v
  - advance: 2ms
