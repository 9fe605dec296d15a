about: Entries, the cursor, owners and delivery counts survive a failover.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - XCLAIM s g b 0 1-0
  - XACK s g 2-0
  - XADD s 4-0 f v
  - recover: replica
  - run: XPENDING s g - + 10
    expect: [[1-0, b, {any: true}, 2], [3-0, b, {any: true}, 1]]
  - run: XREADGROUP GROUP g a STREAMS s >
    expect: [[s, [[4-0, [f, v]]]]]
