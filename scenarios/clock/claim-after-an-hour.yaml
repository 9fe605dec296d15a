about: A row can be claimed at the very millisecond at which it has been idle for long enough.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XADD s * f v
    as: order
  - run: XREADGROUP GROUP g a STREAMS s >
    client: worker
  - crash: worker
  - advance: 3599999ms
  - run: XCLAIM s g b 3600000 ${order} JUSTID
    expect: []
  - advance: 1ms
  - run: XCLAIM s g b 3600000 ${order} JUSTID
    expect: ["${order}"]
