about: One entry wakes one reader of a group, and every plain reader.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    client: first
  - run: XREADGROUP GROUP g b BLOCK 0 STREAMS s >
    client: second
  - run: XREAD BLOCK 0 STREAMS s $
    client: plain
    expect: [[s, [[1-0, [f, v]]]]]
  - XADD s 1-0 f v
  - run: XPENDING s g
    expect: [1, 1-0, 1-0, {any: true}]
