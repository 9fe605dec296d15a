about: Commands before a read do not end its wait, and one that is sent later waits its turn.
steps:
  - client: worker
    pipeline:
      - XGROUP CREATE s g 0 MKSTREAM
      - {run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >, split: 30, expect: [[s, [[1-0, [f, v]]]]]}
  - client: worker
    pipeline: [{run: XACK s g 1-0, expect: 1}]
  - XADD s 1-0 f v
