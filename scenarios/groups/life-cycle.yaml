about: A group is created, read from, acknowledged, rewound and destroyed.
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XGROUP CREATECONSUMER s g a
    expect: 1
  - run: XADD s * f v
    as: first
  - run: XADD s * f w
    as: second
  - run: XREADGROUP GROUP g a COUNT 1 STREAMS s >
    expect: [[s, [["${first}", [f, v]]]]]
  - run: XREADGROUP GROUP g b STREAMS s >
    expect: [[s, [["${second}", [f, w]]]]]
  - run: XPENDING s g
    expect: [2, "${first}", "${second}", [[a, "1"], [b, "1"]]]
  - run: XACK s g ${first} ${second}
    expect: 2
  - run: XPENDING s g
    expect: [0, null, null, null]
  - run: XGROUP SETID s g ${first}
    expect: OK
  - run: XREADGROUP GROUP g a STREAMS s >
    expect: [[s, [["${second}", [f, w]]]]]
  - run: XGROUP DELCONSUMER s g a
    expect: 1
  - run: XGROUP DESTROY s g
    expect: 1
  - run: XINFO GROUPS s
    expect: []
  - run: XLEN s
    expect: 2
