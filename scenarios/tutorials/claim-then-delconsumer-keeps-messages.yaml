about: The safe order is to claim first and delete the consumer afterwards.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - XAUTOCLAIM s g b 0 0-0 JUSTID
  - run: XGROUP DELCONSUMER s g a
    expect: 0
  - run: XPENDING s g
    expect: [3, 1-0, 3-0, [[b, "3"]]]
