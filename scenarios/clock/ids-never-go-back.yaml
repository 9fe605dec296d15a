about: When the clock steps back, IDs go on from the last one.
steps:
  - run: XADD s * f v
    expect: 2000000000000-0
  - advance: -1h
  - run: XADD s * f v
    expect: 2000000000000-1
