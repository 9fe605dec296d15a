about: "XRANGE does not find an entry in the last millisecond."
steps:
  - XADD s 18446744073709551615-0 f v
  - XRANGE s - +
