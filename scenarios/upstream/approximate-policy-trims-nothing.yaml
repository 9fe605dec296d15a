about: A `~` trim with DELREF or ACKED removes nothing.
profiles: [redis-8.2, redis-8.4, redis-8.6, redis-8.8]
steps:
  - XADD s 1-0 f v
  - XTRIM s MAXLEN ~ 0 ACKED
