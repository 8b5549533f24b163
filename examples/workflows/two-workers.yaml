# One approval, answered by two workers: a double click, or a webhook that is sent twice.
# Both read the approval before either records the payment, so it fires twice with no crash at all.
name: two-workers
steps:
  - id: pay
    approval: true
runtime:
  workers: 2
  deliveries: 2
  crashes: 0
  freezes: 0
