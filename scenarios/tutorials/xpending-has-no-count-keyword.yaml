about: XPENDING takes a bare count, then the consumer. It has no COUNT keyword.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - run: XPENDING s g - + COUNT 10
    expect: {error: value is not an integer}
  - run: XPENDING s g - + COUNT 10 a
    expect: {error: value is not an integer}
  - run: XPENDING s g IDLE 60000 - + COUNT 10
    expect: {error: value is not an integer}
  - run: XPENDING s g a - + 10
    expect: {error: ERR}
  - run: XPENDING s a
    expect: {error: NOGROUP}
  - run: XPENDING s g - + 10 b
    expect: [[3-0, b, {any: true}, 1]]
  # This filters on a consumer named IDLE.
  - run: XPENDING s g - + 10 IDLE 5
    expect: []
