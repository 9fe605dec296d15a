about: A group starts after the ID that it is given, so one at $ sees only later entries.
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XGROUP CREATE s g $
  - run: XREADGROUP GROUP g a COUNT 1 STREAMS s >
    expect: null
  - run: XPENDING s g
    expect: [0, null, null, null]
  - XADD s 4-0 f v
  - run: XREADGROUP GROUP g a STREAMS s >
    expect: [[s, [[4-0, [f, v]]]]]
  - XGROUP CREATE s h 2
  - run: XREADGROUP GROUP h a STREAMS s >
    expect: [[s, [[3-0, [f, v]], [4-0, [f, v]]]]]
