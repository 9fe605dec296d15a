about: "A history read raises the delivery count of a deleted entry."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XDEL s 1-0
  - XREADGROUP GROUP g a STREAMS s 0
  - XPENDING s g - + 10
