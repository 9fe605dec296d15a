about: "XPENDING on a missing group answers with an arbitrary total."
steps:
  - XPENDING s g
