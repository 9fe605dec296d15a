about: A log rewritten as commands loses idempotency records and settings.
profiles: [redis-8.6, redis-8.8]
steps:
  - run: XADD s IDMP p k * f v
    as: first
  - recover: aof-rewrite
  - run: XADD s IDMP p k * f v
    expect: "${first}"
