about: ACKED spares what a group still needs, and DELREF takes the rows along.
profiles: [redis-8.2, redis-8.4, redis-8.6, redis-8.8]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - run: XDELEX s ACKED IDS 2 1-0 2-0
    expect: [2, 2]
  - run: XACKDEL s g ACKED IDS 1 1-0
    expect: [1]
  - run: XDELEX s DELREF IDS 1 2-0
    expect: [1]
  - run: XPENDING s g - + 10
    expect: [[3-0, b, {any: true}, 1]]
  - run: XLEN s
    expect: 1
