about: "XAUTOCLAIM passes over the caller's own entries."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XAUTOCLAIM s g a 0 0
  - XPENDING s g - + 10
