about: "A row that FORCE makes has a delivery count of 1, and not 2."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XCLAIM s g a 0 1-0 FORCE
  - XPENDING s g - + 10
