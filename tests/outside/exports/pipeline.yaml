about: The rest of a pipeline waits behind its blocked read.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - client: worker
    pipeline: [XREADGROUP GROUP g a BLOCK 0 STREAMS s >, XPENDING s missing, XREAD STREAMS s $, XACK s g 1-0]
  - XADD s 1-0 f v
  - pipeline: [{run: XADD s * f v, as: id}, XLEN s]
  - XDEL s ${id}
