about: "XDEL counts an ID that is given twice as two."
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - run: XDEL s 1-0 1-0
    expect: 1
