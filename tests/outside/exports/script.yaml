about: A script's readers are served once it has ended, and a stream expires.
resp: 3
steps:
  - {run: XREAD BLOCK 0 STREAMS s $, client: tail}
  - script: [XADD s 1-0 f v, XREAD STREAMS s 0, XREAD STREAMS s 1-0, XDEL s 1-0, XADD s 2-0 f v]
  - EXPIRE s 100
  - TTL s
  - PTTL s
  - WATCH s
  - {run: PEXPIRE s 1, client: tail}
  - advance: 2ms
  - MULTI
  - XLEN s
  - EXEC
