about: The summary has totals as strings. A row is ID, consumer, idle time and delivery count.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - run: XPENDING s g
    expect: [3, 1-0, 3-0, [[a, "2"], [b, "1"]]]
  - XCLAIM s g a 0 1-0 RETRYCOUNT 65 JUSTID
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 65], [2-0, a, {any: true}, 1], [3-0, b, {any: true}, 1]]
