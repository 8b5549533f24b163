# webhook-retries.yaml, mended. Both keys are made from the event's id, so every attempt and every run sends the same.
name: webhook-retries-fixed
steps:
  - id: charge
    effect: keyed
    retry: 3
    timeout: 10s
  - id: receipt
    effect: keyed
    retry: 1
runtime:
  starts: 2
  crashes: 0
