version: 1
about: Every key of the format that a served model can run.
profiles: [redis-7.4]
resp: 3
steps:
  - XGROUP CREATE s équipe 0 MKSTREAM
  - run: XREADGROUP GROUP équipe a BLOCK 0 STREAMS s >
    client: worker
    expect: [[s, [[{any: true}, [f, {quoted: '"\xff"'}]]]]]
  - run: XADD s * f "\xff"
    as: order
  - crash: worker
  - advance: 20ms
  - run: XREADGROUP GROUP équipe a STREAMS s 0
    client: worker
    unread: true
  - run: XCLAIM s équipe b 0 ${order} JUSTID
    expect: ["${order}"]
  - run: XPENDING s nobody
    expect: {error: NOGROUP}
