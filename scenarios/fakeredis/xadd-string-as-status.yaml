about: "XADD replies with a status line, and not a string."
steps:
  - run: XADD s 1-0 f v
    expect: 1-0
