about: "An empty value comes back as nil."
profiles: [redis-7.0, redis-7.2, redis-7.4, redis-8.0, redis-8.2, redis-8.4, valkey-8.0, valkey-8.1, valkey-9]
steps:
  - run: XADD s 1-0 f ""
    expect: 1-0
  - run: XINFO STREAM s
    expect: [length, 1, radix-tree-keys, {any: true}, radix-tree-nodes, {any: true}, last-generated-id, 1-0, max-deleted-entry-id, 0-0, entries-added, 1, recorded-first-entry-id, 1-0, groups, 0, first-entry, [1-0, [f, ""]], last-entry, [1-0, [f, ""]]]
