about: "A blocked group reader is not released when its key goes."
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    client: c1
  - RENAME s t
