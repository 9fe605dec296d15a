about: A consumer that comes back finds what it had not acknowledged.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - run: XREADGROUP GROUP g a STREAMS s >
    client: worker
  - run: XACK s g 1-0
    client: worker
  - crash: worker
  - run: XREADGROUP GROUP g a STREAMS s 0
    client: worker
    expect: [[s, [[2-0, [f, v]]]]]
  - run: XPENDING s g - + 10
    expect: [[2-0, a, {any: true}, 2]]
