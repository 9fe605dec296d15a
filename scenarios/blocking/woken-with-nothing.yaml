about: Before 7.2, an entry that is trimmed at once wakes a reader with an empty list.
profiles: [redis-6.2, redis-7.0]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    client: worker
    expect: [[s, []]]
  - XADD s MAXLEN 0 1-0 f v
