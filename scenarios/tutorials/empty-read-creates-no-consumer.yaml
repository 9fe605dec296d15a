about: Before 7.2, only a read that delivers creates its consumer.
profiles: [redis-6.2, redis-7.0]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a STREAMS s >
    expect: null
  - run: XGROUP CREATECONSUMER s g a
    expect: 1
  - XADD s 1-0 f v
  - XREADGROUP GROUP g b STREAMS s >
  - run: XGROUP CREATECONSUMER s g b
    expect: 0
