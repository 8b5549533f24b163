# A webhook starts the run, and its sender may deliver it twice.
# Nothing ties the second copy to the first run, so the card is charged twice: one worker, no crash.
name: webhook
steps:
  - id: charge
  - id: receipt
    effect: keyed
runtime:
  starts: 2
  crashes: 0
