about: XACKDEL with more than eight IDs overflows a stack buffer.
profiles: [redis-8.2, redis-8.4, redis-8.6, redis-8.8]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XACKDEL s g IDS 9 1 2 3 4 5 6 7 8 9
    expect: [-1, -1, -1, -1, -1, -1, -1, -1, -1]
