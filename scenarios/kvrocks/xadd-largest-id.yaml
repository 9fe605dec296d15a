about: "XRANGE does not find an entry in the last millisecond."
steps:
  - run: XADD s 18446744073709551615-0 f v
    expect: 18446744073709551615-0
  - run: XRANGE s - +
    expect: [[18446744073709551615-0, [f, v]]]
