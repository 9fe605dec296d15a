about: A repeat gets the first ID, until its record makes way for newer ones.
profiles: [redis-8.6, redis-8.8]
steps:
  - run: XADD s IDMP p one * f v
    as: first
  - run: XADD s IDMP p one * f w
    expect: "${first}"
  - run: XCFGSET s IDMP-MAXSIZE 1
    expect: OK
  - XADD s IDMPAUTO p * f v
  - XADD s IDMP p one * f v
  - run: XLEN s
    expect: 3
