about: "XPENDING on a missing group answers with an arbitrary total."
steps:
  - run: XPENDING s g
    expect: {error: NOGROUP}
