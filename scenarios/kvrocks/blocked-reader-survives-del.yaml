about: "A blocked group reader is not released when its stream is deleted."
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    client: b
  - DEL s
