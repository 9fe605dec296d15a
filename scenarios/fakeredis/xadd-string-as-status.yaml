about: "XADD replies with a status line, and not a string."
steps:
  - XADD s 1-0 f v
