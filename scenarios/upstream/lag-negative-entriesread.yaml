about: ENTRIESREAD above entries-added is stored, and makes lag negative.
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 1-0 ENTRIESREAD 2
  - XINFO GROUPS s
