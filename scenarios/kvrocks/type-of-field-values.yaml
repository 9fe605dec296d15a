about: "An empty value comes back as nil."
steps:
  - XADD s 1-0 f ""
  - XINFO STREAM s
