# order-saga.yaml, mended. Each undo covers its own step's failure, and the warehouse remembers a release.
name: order-saga-fixed
steps:
  - id: reserve
    effect: keyed
    timeout: 30s
    onError: release
  - id: pay
    effect: keyed
    retry: 2
    onError: refund
  - id: ship
    effect: keyed
    onError: refund

  - id: refund
    effect: keyed
    undoes: pay
    retry: forever
    next: release
  - id: release
    effect: keyed
    undoes: reserve
    retry: forever
    tombstone: true
