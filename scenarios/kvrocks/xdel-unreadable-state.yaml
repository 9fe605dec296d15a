about: "After an XDEL of IDs in falling order, XINFO STREAM says that there is no such key."
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - XADD s 1-0 f v
  - XADD s 2-0 f v
  - XADD s 3-0 f v
  - run: XDEL s 2-0 1-0
    expect: 2
  - run: XINFO STREAM s
    expect: [length, 1, radix-tree-keys, {any: true}, radix-tree-nodes, {any: true}, last-generated-id, 3-0, max-deleted-entry-id, 2-0, entries-added, 3, recorded-first-entry-id, 3-0, groups, 0, first-entry, [3-0, [f, v]], last-entry, [3-0, [f, v]]]
