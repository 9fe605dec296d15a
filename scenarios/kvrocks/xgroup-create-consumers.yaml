about: "XINFO CONSUMERS lists another group's consumers."
steps:
  - XGROUP CREATE s h 0 MKSTREAM
  - XAUTOCLAIM s h a 1 0
  - XGROUP CREATE s g 0
  - XINFO CONSUMERS s g
