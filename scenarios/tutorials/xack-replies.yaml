about: XACK counts the rows that it removes. A missing key or group gives 0, and the entries stay.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - run: XACK s g 1
    expect: 1
  - run: XACK s g 1
    expect: 0
  - run: XACK s g 9
    expect: 0
  - run: XACK s h 2
    expect: 0
  - run: XACK t g 2
    expect: 0
  - run: XLEN s
    expect: 3
  - XDEL s 2
  - run: XACK s g 2
    expect: 1
