about: A claim counts as a delivery, and makes the entry fresh.
resp: 3
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - {run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >, client: worker}
  - {run: XADD s * f v, as: id}
  - {run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >, client: worker}
  - crash: worker
  - advance: 5ms
  - XCLAIM s g b 5 ${id}
  - XINFO STREAM s FULL
  - XREAD BLOCK 10 STREAMS s $
  - MULTI
  - XLEN s
  - XACK s missing 1-0
  - XPENDING s missing
  - EXEC
