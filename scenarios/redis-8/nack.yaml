about: XNACK leaves a row with no owner, which any claim can take.
profiles: [redis-8.8]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - run: XNACK s g FAIL IDS 1 1-0
    expect: 1
  - run: XPENDING s g - + 1
    expect: [[1-0, "", -1, 1]]
  - run: XCLAIM s g b 60000 1-0 JUSTID
    expect: [1-0]
