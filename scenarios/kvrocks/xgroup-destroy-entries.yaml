about: "XGROUP DESTROY deletes an entry of the stream."
steps:
  - XADD s 2-0 f v
  - XGROUP CREATE s g 0
  - XGROUP DESTROY s g
  - XRANGE s - +
