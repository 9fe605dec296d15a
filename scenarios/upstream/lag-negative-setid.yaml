about: XSETID lowers entries-added below entries-read, and makes lag negative.
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, redis-8.6, redis-8.8, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XTRIM s MAXLEN 1
  - XSETID s 2-0 ENTRIESADDED 1
  - XINFO GROUPS s
