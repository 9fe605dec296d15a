about: Reads, claims and acknowledgements leave a watch as it is.
steps:
  - XADD s 1-0 f v
  - {run: WATCH s, client: writer}
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XCLAIM s g b 0 1-0
  - XACK s g 1-0
  - XDEL s 9-0
  - {run: MULTI, client: writer}
  - {run: XLEN s, client: writer}
  - {run: EXEC, client: writer, expect: [1]}
