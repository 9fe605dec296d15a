about: A stream is still there just after PEXPIRE 0.
steps:
  - XADD s 1-0 f v
  - pipeline:
      - PEXPIRE s 0
      - {run: EXISTS s, expect: 0}
