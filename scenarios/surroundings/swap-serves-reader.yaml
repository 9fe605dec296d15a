about: A stream that comes in with SWAPDB is served to those who wait for its key.
steps:
  - XADD s 1-0 f v
  - {run: MOVE s 1, expect: 1}
  - {run: XREAD BLOCK 0 STREAMS s 0, client: reader, expect: [[s, [[1-0, [f, v]]]]]}
  - SWAPDB 0 1
