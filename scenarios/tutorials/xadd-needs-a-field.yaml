about: XADD needs a field and a value.
steps:
  - run: XADD s MAXLEN ~ 10000 *
    expect: {error: wrong number of arguments}
  - run: EXISTS s
    expect: 0
