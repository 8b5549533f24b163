# A webhook starts the run, and may be sent twice. The charge is retried, with a new key each time.
# When a reply is lost, the retry charges the card again: one worker, no crash.
name: webhook-retries
steps:
  - id: charge
    effect: keyed
    key: per-attempt
    retry: 3
    timeout: 10s
  - id: receipt
    retry: 1
runtime:
  starts: 2
  crashes: 0
