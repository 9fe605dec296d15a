# The page on XREADGROUP says that any ID but > returns the consumer's own pending entries.
about: XREADGROUP takes the largest ID for `>`, and delivers new entries in place of history.
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s 18446744073709551615-18446744073709551615
  - run: XACK s g 1-0
    expect: 0
