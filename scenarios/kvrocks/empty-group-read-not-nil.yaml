about: "A group read that finds nothing returns the stream with no entries instead of nil."
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a STREAMS s >
    expect: null
