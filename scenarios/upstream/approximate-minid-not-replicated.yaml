about: What `MINID ~` with DELREF or ACKED trims inside a node comes back in the log and on replicas.
profiles: [redis-8.2, redis-8.4, redis-8.6, redis-8.8]
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - run: XTRIM s MINID ~ 2-0 DELREF
    expect: 1
  - recover: replica
  - run: XLEN s
    expect: 1
