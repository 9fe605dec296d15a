about: "The XPENDING summary of an empty group ends in an empty array rather than nil."
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XPENDING s g
    expect: [0, null, null, null]
