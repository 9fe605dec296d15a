about: "COPY REPLACE leaves entries of the stream that it replaces."
steps:
  - XADD s 1-0 f v
  - COPY s t
  - XADD s 2-0 f v
  - COPY t s REPLACE
  - XRANGE s - +
