about: Moving the cursor back wakes no one, and the next entry brings the old ones along.
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g $
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    client: worker
    expect: [[s, [[1-0, [f, v]], [2-0, [f, v]]]]]
  - XGROUP SETID s g 0
  - run: XPENDING s g - + 10
    expect: []
  - XADD s 2-0 f v
