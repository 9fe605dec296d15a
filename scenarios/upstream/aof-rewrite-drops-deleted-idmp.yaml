about: A log rewritten as commands loses the idempotency records of deleted entries.
profiles: [redis-8.6, redis-8.8]
steps:
  - run: XADD s IDMP p k * f v
    as: first
  - XADD s * f w
  - XDEL s ${first}
  - recover: aof-rewrite
  - run: XADD s IDMP p k * f v
    expect: "${first}"
