about: "Sweeping a deleted entry out of the pending list leaves the pending count unchanged."
profiles: [redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XDEL s 1-0
    expect: 1
  - run: XAUTOCLAIM s g b 0 0
    expect: [0-0, [], [1-0]]
  - run: XINFO GROUPS s
    expect: [[name, g, consumers, 2, pending, 0, last-delivered-id, 1-0, entries-read, 1, lag, 0]]
