about: A log rewritten as commands loses the pending rows of deleted entries.
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XDEL s 1-0
  - recover: aof-rewrite
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 1]]
