about: "A two-stream group read comes back as one flattened row instead of a row per stream."
steps:
  - XADD s 1-0 f v
  - XADD t 1-0 f v
  - XGROUP CREATE s g 0
  - XGROUP CREATE t g 0
  - run: XREADGROUP GROUP g a COUNT 1 STREAMS s t > >
    expect: [[s, [[1-0, [f, v]]]], [t, [[1-0, [f, v]]]]]
