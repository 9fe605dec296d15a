about: "XREAD COUNT 0 returns nothing instead of everything."
steps:
  - XADD s 1-0 f v
  - XREAD COUNT 0 STREAMS s 0
