// Two workers share a lock with a lease. Each can take it only now and then, when it is free, so weak fairness lets
// one starve. Strong fairness, which a queue of waiters would give, does not.
//
//   rmc explore examples/lease.ts
//   rmc explore examples/lease.ts --fault no-queue
//   rmc explore examples/lease.ts --fault no-fencing
import { family, model, t } from "rmc";

const workers = ["a", "b"] as const;

export default family({
  name: "lease",
  faults: {
    "no-queue": "A free lock goes to whoever asks first, which is only weakly fair",
    "no-fencing": "The store takes a write from a worker whose lease has expired",
  },
  build: ({ faults }) =>
    model({
      state: { holder: t.optional(t.enum(...workers)), working: t.record(workers, t.bool), staleWrite: t.bool },
      init: { holder: null, working: { a: false, b: false }, staleWrite: false },
    })
      .action("acquire", {
        each: { w: workers },
        fair: faults["no-queue"] ? "weak" : "strong",
        when: (s, { w }) => s.holder === null && !s.working[w],
        run(s, { w }) {
          s.holder = w;
          s.working[w] = true;
        },
      })
      .action("expire", {
        when: (s) => s.holder !== null,
        run(s) {
          s.holder = null;
        },
      })
      .action("write and release", {
        each: { w: workers },
        fair: "weak",
        when: (s, { w }) => s.working[w],
        run(s, { w }) {
          if (s.holder === w) s.holder = null;
          else if (faults["no-fencing"]) s.staleWrite = true;
          s.working[w] = false;
        },
      })
      .invariant("only the holder writes", (s) => !s.staleWrite)
      .alwaysEventually("a gets the lock", (s) => s.holder === "a")
      .alwaysEventually("b gets the lock", (s) => s.holder === "b"),
});
