about: "A line break in a name is echoed in an error, and breaks the protocol."
steps:
  - run: XCLAIM s "\r\n" a 1 0
    expect: {error: NOGROUP}
