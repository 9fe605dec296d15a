about: XINFO CONSUMERS shows a claim whole, or not at all.
tries: 20000
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - race:
      claimer: [XCLAIM s g b 0 1-0]
      watcher: [XINFO CONSUMERS s g, XINFO CONSUMERS s g, XINFO CONSUMERS s g, XINFO CONSUMERS s g]
