about: BLOCK does not wait inside a transaction.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - MULTI
  - run: XREADGROUP GROUP g a BLOCK 0 STREAMS s >
    expect: QUEUED
  - run: EXEC
    expect: [null]
