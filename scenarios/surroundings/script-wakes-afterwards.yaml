about: A reader is served once a script has ended, and sees only what that left.
steps:
  - {run: XREAD BLOCK 0 STREAMS s 0, client: reader, expect: [[s, [[2-0, [f, v]]]]]}
  - script:
      - XADD s 1-0 f v
      - XADD s 2-0 f v
      - {run: XDEL s 1-0, expect: 1}
      - {run: XPENDING s g, expect: {error: NOGROUP}}
