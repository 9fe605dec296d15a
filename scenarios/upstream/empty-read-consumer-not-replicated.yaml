about: A consumer that a read creates reaches the log and replicas only if it gets something.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XREADGROUP GROUP g a STREAMS s 0
  - recover: replica
  - run: XGROUP CREATECONSUMER s g a
    expect: 0
