about: An error that passes through a script loses its code.
steps:
  - XADD s 1-0 f v
  - script:
      - {run: XADD s 1-0 f v, expect: {error: ERR}}
