about: A trim that empties a node which ends in a deleted entry makes snapshots unloadable.
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XDEL s 2-0
  - XTRIM s MINID 2-0
  - recover: rdb
  - run: XLEN s
    expect: 0
