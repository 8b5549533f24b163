# An order that is rolled back if a later step fails. Each failure leads to the undo of the step before it.
# But a payment that reports an error may have gone through, and a reservation that timed out may still land.
name: order-saga
steps:
  - id: reserve
    effect: keyed
    timeout: 30s
    onError: release
  - id: pay
    effect: keyed
    retry: 2
    onError: release
  - id: ship
    effect: keyed
    onError: refund

  - id: refund
    effect: keyed
    undoes: pay
    next: release
  - id: release
    effect: keyed
    undoes: reserve
