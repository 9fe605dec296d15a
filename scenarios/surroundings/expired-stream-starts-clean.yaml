about: A stream that is made anew has nothing of the one that expired.
steps:
  - XADD s 5-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - PEXPIRE s 200
  - advance: 400ms
  - {run: XADD s 1-0 f v, expect: 1-0}
  - {run: XINFO GROUPS s, expect: []}
  - {run: TTL s, expect: -1}
