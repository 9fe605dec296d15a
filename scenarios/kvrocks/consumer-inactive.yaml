about: "`inactive` counts from attempts, and is never -1."
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XCLAIM s g a 1 0
  - XINFO CONSUMERS s g
