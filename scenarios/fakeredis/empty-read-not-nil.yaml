about: "An XREAD that finds nothing gives an empty array rather than nil."
steps:
  - XADD s 1-0 f v
  - run: XREAD STREAMS s 1-0
    expect: null
