about: XDELEX DELREF of a deleted entry clears its pending rows on the primary only.
profiles: [redis-8.2, redis-8.4, redis-8.6, redis-8.8]
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XDEL s 1-0
  - XDELEX s DELREF IDS 1 1-0
  - recover: replica
  - run: XPENDING s g - + 10
    expect: []
