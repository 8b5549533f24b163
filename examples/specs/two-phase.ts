// Two-phase commit, which refines the transaction commit problem. After TwoPhase and TCommit in tlaplus/Examples, by Jim
// Gray and Leslie Lamport. TLC finds 288 states.
import { model, t } from "rmc";

const RM = t.enum("r1", "r2", "r3");
const RmState = t.record(RM, t.enum("working", "prepared", "committed", "aborted"));
const working = { r1: "working", r2: "working", r3: "working" } as const;

/** What must happen, with no word of how. */
export const transactionCommit = model({ state: { rmState: RmState }, init: { rmState: working } })
  .action("Prepare", {
    each: { rm: RM },
    when: (s, { rm }) => s.rmState[rm] === "working",
    run(s, { rm }) {
      s.rmState[rm] = "prepared";
    },
  })
  .action("Commit", {
    each: { rm: RM },
    when: (s, { rm }) =>
      s.rmState[rm] === "prepared" && RM.values.every((other) => ["prepared", "committed"].includes(s.rmState[other])),
    run(s, { rm }) {
      s.rmState[rm] = "committed";
    },
  })
  .action("Abort", {
    each: { rm: RM },
    when: (s, { rm }) =>
      ["working", "prepared"].includes(s.rmState[rm]) && RM.values.every((other) => s.rmState[other] !== "committed"),
    run(s, { rm }) {
      s.rmState[rm] = "aborted";
    },
  })
  .invariant(
    "TCConsistent",
    (s, { one, other }) => !(s.rmState[one] === "aborted" && s.rmState[other] === "committed"),
    {
      each: { one: RM, other: RM },
    },
  );

export default model({
  state: {
    rmState: RmState,
    tmState: t.enum("init", "committed", "aborted"),
    tmPrepared: t.set(RM),
    msgs: t.set(t.union({ Prepared: { rm: RM }, Commit: {}, Abort: {} })),
  },
  init: { rmState: working, tmState: "init", tmPrepared: [], msgs: [] },
})
  .action("TMRcvPrepared", {
    each: { rm: RM },
    when: (s, { rm }) => s.tmState === "init" && s.msgs.has({ type: "Prepared", rm }),
    run(s, { rm }) {
      s.tmPrepared.add(rm);
    },
  })
  .action("TMCommit", {
    when: (s) => s.tmState === "init" && RM.values.every((rm) => s.tmPrepared.has(rm)),
    run(s) {
      s.tmState = "committed";
      s.msgs.add({ type: "Commit" });
    },
  })
  .action("TMAbort", {
    when: (s) => s.tmState === "init",
    run(s) {
      s.tmState = "aborted";
      s.msgs.add({ type: "Abort" });
    },
  })
  .action("RMPrepare", {
    each: { rm: RM },
    when: (s, { rm }) => s.rmState[rm] === "working",
    run(s, { rm }) {
      s.rmState[rm] = "prepared";
      s.msgs.add({ type: "Prepared", rm });
    },
  })
  .action("RMChooseToAbort", {
    each: { rm: RM },
    when: (s, { rm }) => s.rmState[rm] === "working",
    run(s, { rm }) {
      s.rmState[rm] = "aborted";
    },
  })
  .action("RMRcvCommitMsg", {
    each: { rm: RM },
    when: (s) => s.msgs.has({ type: "Commit" }),
    run(s, { rm }) {
      s.rmState[rm] = "committed";
    },
  })
  .action("RMRcvAbortMsg", {
    each: { rm: RM },
    when: (s) => s.msgs.has({ type: "Abort" }),
    run(s, { rm }) {
      s.rmState[rm] = "aborted";
    },
  })
  .refines("TCSpec", transactionCommit, (s) => ({ rmState: s.rmState }));
