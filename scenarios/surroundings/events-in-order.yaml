about: Each change to a stream is announced, in order, and nothing else is.
events: true
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v
  - XADD s MAXLEN 1 2-0 f v
  - XREADGROUP GROUP g a STREAMS s >
  - XACK s g 2-0
  - XDEL s 2-0
  - XDEL s 2-0
  - XSETID s 3-0
  - XGROUP SETID s g 0
  - XGROUP CREATECONSUMER s g b
  - XGROUP DELCONSUMER s g b
  - XGROUP DESTROY s g
