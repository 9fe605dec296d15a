about: A log rewritten as commands loses the counters of a stream whose last ID is below a deleted one.
profiles: [redis-7.0]
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XDEL s 2-0
  - XSETID s 1-0
  - recover: aof-rewrite
  - XINFO STREAM s
