about: MINID misjudges entries whose IDs lie 2^31 or more from the first of their node.
steps:
  - XADD s 1-0 f v
  - XADD s 4294967297-0 f v
  - run: XTRIM s MINID 2-0
    expect: 1
