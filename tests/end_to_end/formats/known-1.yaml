# Divergences that streamcheck accepts. Give each its reason; an update keeps your edits.
version: 1
divergences:
  - name: xdel-removed-pending
    reason: Löschen nimmt die Zeile mit.
    matches:
      - class: state
        step: XDEL
        when: [removed-pending]
        reach: everything
        symptoms:
          - [XPENDING, "", too-few]
          - [XINFO GROUPS, "pending", wrong]
          - [XINFO CONSUMERS, "pending", wrong]
          - [XPENDING, "total", wrong]
          - [XPENDING, "lowest", wrong]
          - [XPENDING, "highest", wrong]
    scenario:
      about: 'XDEL, where a trim or delete removed a pending entry: too few items in XPENDING.'
      steps:
        - XADD s 1-0 f v
        - XGROUP CREATE s g 0
        - XREADGROUP GROUP g a STREAMS s >
        - XDEL s 1-0
        - XPENDING s g - + 10
