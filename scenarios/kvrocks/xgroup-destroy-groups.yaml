about: "XGROUP DESTROY destroys another group too."
steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XGROUP CREATE s h 0
  - XGROUP DESTROY s g
  - XINFO GROUPS s
