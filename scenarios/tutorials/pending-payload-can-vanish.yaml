about: A delete or a trim takes the payload of a pending entry, and leaves its row.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - run: XDEL s 1-0
    expect: 1
  - run: XREADGROUP GROUP g a STREAMS s 0
    expect: [[s, [[1-0, null], [2-0, [f, v]]]]]
  - run: XTRIM s MAXLEN 0
    expect: 2
  - run: XPENDING s g
    expect: [3, 1-0, 3-0, [[a, "2"], [b, "1"]]]
  - run: XREADGROUP GROUP g b STREAMS s 0
    expect: [[s, [[3-0, null]]]]
