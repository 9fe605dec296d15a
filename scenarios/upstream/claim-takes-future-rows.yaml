about: After the clock steps back, XREADGROUP CLAIM takes rows that are not idle, and reports a negative time.
profiles: [redis-8.4, redis-8.6, redis-8.8]
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - advance: -1ms
  - run: XREADGROUP GROUP g b CLAIM 60000 STREAMS s >
    expect: null
