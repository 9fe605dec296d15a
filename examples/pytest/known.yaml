version: 1
divergences:
  - name: error-code-busygroup
    reason: Over TCP the error arrives with the code ERR.
    scenario:
      steps: [XGROUP CREATE s g 0 MKSTREAM, XGROUP CREATE s g 0]
  - name: consumer-times
    reason: A consumer that has never read has an `inactive` of 0, and not -1.
    scenario:
      steps: [XGROUP CREATE s g 0 MKSTREAM, XGROUP CREATECONSUMER s g a]
