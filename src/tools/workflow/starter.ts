/** The file that `rmc init` writes. `schema` is where an editor finds the JSON Schema. */
export function starterYaml(schema: string): string {
  return `# yaml-language-server: $schema=${schema}
#
# Describe your workflow, then ask: rmc verify FILE --suggest
# Only steps and each id are required.
name: refund

steps:
  # A step needs the one before it. Write needs: [a, b] for a join, or needs: [] for a branch of its own.
  - id: quote
    # none; plain (the default); keyed (the receiver drops a repeat); transactional (commits with the record)
    effect: none

  - id: pay
    approval: { maxWait: 3d } # or true; it also takes onReject, timeout, onTimeout and early
    effect: keyed
    keyTtl: 24h # how long the receiver remembers the key; forever by default
    # key: per-attempt # if each attempt makes a new key; stable by default
    # fires: before-approval # if the effect comes ahead of the wait, in the same step
    # A step never fails unless it says so:
    # retry: 2 # further attempts; an error may come before or after the effect has landed
    # timeout: 30s # an attempt that timed out may still land later
    # onError: take-back # where the run goes after the last attempt; by default, it fails

  - id: notify
    needs: [pay]
    # oneOf: [quote, end] # a choice, or next for one way on; to go back, give that step maxVisits: 2
    # items: 2 # once for each item

  # - id: take-back
  #   undoes: pay # if the run fails, pay must have been undone

# onCancel: take-back # a cancel may come from outside

# These are the defaults. --runtime NAME sets the last six as they were measured on a real framework.
runtime:
  workers: 1 # processes that share the store
  deliveries: 1 # times that one answer may arrive; with no approval, times that the start may
  answers: bare # bare (it opens whichever question is waiting); by-id (it names its question)
  # starts: 2 # times that the message which starts the run may arrive, such as a webhook that is sent again
  runs: per-start # per-start (each start begins a run of its own); by-id (a repeated start finds the first run)
  crashes: 1 # each may strike between any two of read, claim, effect, record and checkpoint
  freezes: 1 # times that a worker stalls while another can overtake it
  maxOutage: forever # the longest that a worker stays down or frozen, such as 1h
  durability: sync # sync; async (the next step may start first); exit (saved on parking or finishing)
  recovery: continue # continue; replay (from the first step); none
  reenters: true # resuming runs the parked step from its top
  claim: none # none; write-path (while the step already runs); read-path (before it runs)
  lease: false # a claim can expire, even while its owner is only frozen
  inDoubt: retry # retry; hold (record intent first, and leave an unconfirmed effect to an operator)
`;
}
