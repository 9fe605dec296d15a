about: "COPY REPLACE leaves entries of the stream that it replaces."
steps:
  - XADD s 1-0 f v
  - run: COPY s t
    expect: 1
  - XADD s 2-0 f v
  - run: COPY t s REPLACE
    expect: 1
  - run: XRANGE s - +
    expect: [[1-0, [f, v]]]
