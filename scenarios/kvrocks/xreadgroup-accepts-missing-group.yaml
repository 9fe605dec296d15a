about: "XREADGROUP accepts a missing group."
steps:
  - run: XREADGROUP GROUP g a STREAMS s 0
    expect: {error: NOGROUP}
