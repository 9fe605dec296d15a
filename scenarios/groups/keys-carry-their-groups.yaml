about: RENAME and COPY take groups and pending rows along, and a copy is independent.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - run: COPY s t
    expect: 1
  - run: XACK t g 1-0 2-0
    expect: 2
  - run: RENAME s u
    expect: OK
  - run: XPENDING u g
    expect: [3, 1-0, 3-0, [[a, "2"], [b, "1"]]]
  - run: XPENDING t g
    expect: [1, 3-0, 3-0, [[b, "1"]]]
  - run: XPENDING s g
    expect: {error: NOGROUP}
