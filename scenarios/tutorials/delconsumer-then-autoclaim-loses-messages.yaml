about: A popular recipe deletes a dead consumer and then claims its messages. There is nothing left to claim.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  # The reply counts the pending rows that are thrown away.
  - run: XGROUP DELCONSUMER s g a
    expect: 2
  - run: XPENDING s g - + 10
    expect: [[3-0, b, {any: true}, 1]]
  - XAUTOCLAIM s g c 0 0-0 JUSTID
  - run: XCLAIM s g c 0 1-0 2-0
    expect: []
  - run: XREADGROUP GROUP g c STREAMS s >
    expect: null
  - run: XPENDING s g - + 10
    expect: [[3-0, c, {any: true}, 1]]
  # The entries are still in the stream, and only FORCE or SETID delivers them again.
  - run: XLEN s
    expect: 3
  - run: XCLAIM s g c 0 2-0 FORCE
    expect: [[2-0, [f, v]]]
