about: "Over TCP the NOGROUP error arrives with the code ERR."
steps:
  - XADD s 1-0 f v
  - run: XPENDING s g
    expect: {error: NOGROUP}
