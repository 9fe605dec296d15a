about: An idempotent add that fails leaves its producer in pids-tracked.
profiles: [redis-8.6, redis-8.8]
steps:
  - XADD s 18446744073709551615-18446744073709551615 f v
  - run: XADD s IDMP p k * f v
    expect: {error: ERR}
  - XINFO STREAM s
