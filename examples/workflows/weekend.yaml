# A pause over a weekend, with a key that the receiver remembers for 24 hours.
# The step reserves the money and then waits. Resuming runs it from its top, by which time the key has lapsed.
name: weekend
steps:
  - id: quote
    effect: none
  - id: reserve
    effect: keyed
    keyTtl: 24h
    approval: { maxWait: 3d }
    fires: before-approval
  - id: ship
    effect: keyed
runtime:
  crashes: 1
  maxOutage: 1h
