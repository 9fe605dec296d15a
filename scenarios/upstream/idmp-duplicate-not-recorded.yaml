about: A suppressed duplicate is counted on the primary only.
profiles: [redis-8.6, redis-8.8]
steps:
  - XADD s IDMP p k * f v
  - XADD s IDMP p k * f v
  - recover: replica
  - XINFO STREAM s
