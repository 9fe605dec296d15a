about: CLIENT UNBLOCK ends a wait, once.
steps:
  - {run: XREAD BLOCK 0 STREAMS s $, client: reader, expect: {error: UNBLOCKED}}
  - {run: CLIENT UNBLOCK reader ERROR, expect: 1}
  - {run: CLIENT UNBLOCK reader, expect: 0}
