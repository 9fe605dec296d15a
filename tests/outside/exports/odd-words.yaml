about: "Names and values stay text: \"\"\" */ ${x} $(exit 1) [exit 1] `exit 1` } { \\"
steps:
  - run: |-
      XADD "$(exit 1)'\"{\\" * "[exit 1]" "\x00\xff\r\n\a\b\t\x7f" "\"\"\"" "}\\" "#" "" "$" "a  b" "\\'" "%s`exit 1`\xe2\x82\xac"
    as: id
  - |-
    XRANGE "$(exit 1)'\"{\\" ${id} +
  - |-
    XRANGE "$(exit 1)'\"{\\" (${id} +
  - XGROUP CREATE s "*\"?" 0 MKSTREAM
  - XGROUP CREATECONSUMER s "*\"?" "{"
  - XINFO CONSUMERS s "*\"?"
  - XPENDING s "\"\\"
  - XINFO HELP
