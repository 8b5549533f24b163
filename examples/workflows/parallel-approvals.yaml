# Two approvals in parallel, and a join. Each answer wakes a worker of its own.
# Both workers can find the join ready, so the payment fires twice though no answer is repeated.
name: parallel-approvals
steps:
  - id: draft
    effect: none
  - id: legal
    needs: [draft]
    effect: none
    approval: { maxWait: 5d }
  - id: finance
    needs: [draft]
    effect: none
    approval: { maxWait: 2d }
  - id: pay
    needs: [legal, finance]
runtime:
  workers: 2
  crashes: 0
  freezes: 0
