about: "Deleting a consumer leaves its entries pending."
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - run: XGROUP DELCONSUMER s g a
    expect: 1
  - run: XPENDING s g - + 10
    expect: []
