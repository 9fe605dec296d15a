about: "XREADGROUP accepts a missing group."
steps:
  - XREADGROUP GROUP g a STREAMS s 0
