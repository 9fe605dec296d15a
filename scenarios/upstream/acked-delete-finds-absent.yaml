# The page on XDELEX gives -1 for an ID that is not in the stream.
about: XDELEX ACKED says that an ID is still referenced when no entry or pending row has it.
profiles: [redis-8.2, redis-8.4, redis-8.6, redis-8.8]
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XDELEX s ACKED IDS 1 1-0
    expect: [-1]
