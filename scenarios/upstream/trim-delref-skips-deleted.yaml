about: A DELREF trim keeps the pending rows of entries that were deleted earlier.
profiles: [redis-8.2, redis-8.4, redis-8.6, redis-8.8]
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XDEL s 1-0
  - XTRIM s MAXLEN 1 DELREF
  - run: XPENDING s g - + 10
    expect: [[3-0, a, {any: true}, 1]]
