about: An entry is pending even if its reader never saw the reply.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - run: XREADGROUP GROUP g a STREAMS s >
    client: worker
    unread: true
  - run: XREADGROUP GROUP g b STREAMS s >
    expect: null
  - run: XPENDING s g - + 10
    expect: [[1-0, a, {any: true}, 1]]
