about: Idempotency records never expire once the stream is renamed.
profiles: [redis-8.6, redis-8.8]
steps:
  - XADD s IDMP p k * f v
  - RENAME s t
  - advance: 101s
  - XINFO STREAM t
