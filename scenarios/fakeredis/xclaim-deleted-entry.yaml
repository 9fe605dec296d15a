about: "XCLAIM keeps the row of a deleted entry."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XADD s MAXLEN 1 2-0 f v
  - XCLAIM s g a 1 1-0
  - XPENDING s g - + 10
