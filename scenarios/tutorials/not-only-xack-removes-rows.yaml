about: DESTROY and DEL discard the pending list too.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - run: XGROUP DESTROY s g
    expect: 1
  - run: XGROUP CREATE s g $
    expect: OK
  - run: XPENDING s g
    expect: [0, null, null, null]
  - XADD s 4-0 f v
  - XREADGROUP GROUP g a STREAMS s >
  - run: DEL s
    expect: 1
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XPENDING s g - + 10
    expect: []
