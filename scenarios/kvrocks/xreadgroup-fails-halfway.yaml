about: "A read of several keys that fails on one has already read the others."
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XREADGROUP GROUP g a STREAMS t s 0 0
    client: c1
    unread: true
  - XINFO GROUPS s
