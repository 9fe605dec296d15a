about: A blocking read answers at once if a command comes before it in the same write.
steps:
  - client: reader
    pipeline:
      - XLEN s
      - {run: XREAD BLOCK 0 STREAMS s 0, expect: [[s, [[1-0, [f, v]]]]]}
  - XADD s 1-0 f v
