about: "XCLAIM LASTID does not move the group forward."
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XGROUP CREATE s g 0
  - run: XREADGROUP GROUP g a COUNT 1 STREAMS s >
    expect: [[s, [[1-0, [f, v]]]]]
  - run: XCLAIM s g b 0 1-0 LASTID 2-0
    expect: [[1-0, [f, v]]]
  - run: XINFO GROUPS s
    expect: [[name, g, consumers, 2, pending, 1, last-delivered-id, 2-0, entries-read, 1, lag, 1]]
