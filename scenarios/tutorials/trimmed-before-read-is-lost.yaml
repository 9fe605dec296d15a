about: What is trimmed before a group reads it is lost to the group.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - run: XPENDING s g
    expect: [0, null, null, null]
  - run: XTRIM s MAXLEN 1
    expect: 2
  - run: XREADGROUP GROUP g a STREAMS s >
    expect: [[s, [[3-0, [f, v]]]]]
