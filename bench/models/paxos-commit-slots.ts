// PaxosCommit from tlaplus/Examples, with its set of messages redesigned by hand as one slot for each type, instance,
// ballot and acceptor. It is as fast as this protocol gets, so the other ways of writing it are timed against it.
import { model, t } from "rmc";

const RM = [0, 1],
  ACC = [0, 1, 2],
  BAL = [0, 1],
  MAJ = [
    [0, 1],
    [0, 2],
    [1, 2],
  ];
const VAL = ["prepared", "aborted"] as const,
  Val = t.optional(t.enum(...VAL));
const Vote = t.struct({ bal: t.int(-1, 1), val: Val });
const Inst = t.struct({
  rm: t.enum("working", "prepared", "committed", "aborted"),
  mbal: t.array(t.int(0, 1), 3),
  vote: t.array(Vote, 3),
  m1a: t.bool,
  m1b: t.array(t.optional(Vote), 3),
  m2a: t.array(Val, 2),
  m2b: t.array(t.array(Val, 3), 2),
});
const inst = () => ({
  rm: "working" as const,
  mbal: [0, 0, 0],
  vote: ACC.map(() => ({ bal: -1, val: null })),
  m1a: false,
  m1b: ACC.map(() => null),
  m2a: [null, null],
  m2b: BAL.map(() => ACC.map(() => null)),
});
const decided = (m2b: readonly (readonly (string | null)[])[], v: string) =>
  BAL.some((b) => MAJ.some((q) => q.every((a) => m2b[b][a] === v)));

export default model({
  state: { in: t.array(Inst, 2), commit: t.bool, abort: t.bool },
  init: { in: [inst(), inst()], commit: false, abort: false },
})
  .action("vote", {
    each: { i: RM, v: VAL },
    when: (s, { i }) => s.in[i].rm === "working",
    run(s, { i, v }) {
      s.in[i].rm = v;
      s.in[i].m2a[0] = v;
    },
  })
  .action("rcvCommit", {
    each: { i: RM },
    when: (s) => s.commit,
    run(s, { i }) {
      s.in[i].rm = "committed";
    },
  })
  .action("rcvAbort", {
    each: { i: RM },
    when: (s) => s.abort,
    run(s, { i }) {
      s.in[i].rm = "aborted";
    },
  })
  .action("1a", {
    each: { i: RM },
    run(s, { i }) {
      s.in[i].m1a = true;
    },
  })
  .action("2a", {
    each: { i: RM, q: [0, 1, 2] },
    when: (s, { i, q }) => s.in[i].m2a[1] === null && MAJ[q].every((a) => s.in[i].m1b[a] !== null),
    run(s, { i, q }) {
      const best = MAJ[q].flatMap((a) => s.in[i].m1b[a] ?? []).reduce((x, y) => (y.bal > x.bal ? y : x));
      s.in[i].m2a[1] = best.val ?? "aborted";
    },
  })
  .action("commit", {
    when: (s) => s.in.every((x) => decided(x.m2b, "prepared")),
    run(s) {
      s.commit = true;
    },
  })
  .action("abort", {
    when: (s) => s.in.some((x) => decided(x.m2b, "aborted")),
    run(s) {
      s.abort = true;
    },
  })
  .action("1b", {
    each: { a: ACC, i: RM },
    when: (s, { a, i }) => s.in[i].m1a && s.in[i].mbal[a] < 1,
    run(s, { a, i }) {
      const x = s.in[i];
      x.mbal[a] = 1;
      x.m1b[a] = { ...x.vote[a] };
    },
  })
  .action("2b", {
    each: { a: ACC, i: RM, b: BAL },
    when: (s, { a, i, b }) => s.in[i].m2a[b] !== null && s.in[i].mbal[a] <= b,
    run(s, { a, i, b }) {
      const x = s.in[i];
      x.mbal[a] = b;
      x.vote[a] = { bal: b, val: x.m2a[b] };
      x.m2b[b][a] = x.m2a[b];
    },
  })
  .invariant("consistent", (s) => !(s.in.some((x) => x.rm === "aborted") && s.in.some((x) => x.rm === "committed")));
