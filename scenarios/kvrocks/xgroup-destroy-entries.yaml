about: "XGROUP DESTROY deletes an entry of the stream."
steps:
  - XADD s 2-0 f v
  - XGROUP CREATE s g 0
  - run: XGROUP DESTROY s g
    expect: 1
  - run: XRANGE s - +
    expect: [[2-0, [f, v]]]
