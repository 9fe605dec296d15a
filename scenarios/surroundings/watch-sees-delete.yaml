about: Deleting an entry spoils a transaction that watches the stream.
steps:
  - XADD s 1-0 f v
  - {run: WATCH s, client: writer}
  - XDEL s 1-0
  - {run: MULTI, client: writer}
  - {run: XADD s 2-0 f v, client: writer}
  - {run: EXEC, client: writer, expect: null}
  - {run: XLEN s, expect: 0}
