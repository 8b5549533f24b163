// PaxosCommit from tlaplus/Examples, with each message spelt as a string in a native Set.
import { model, t } from "rmc";

const RM = ["r1", "r2"] as const,
  ACC = ["a1", "a2", "a3"] as const,
  BAL = [0, 1];
const MAJ = [
  ["a1", "a2"],
  ["a1", "a3"],
  ["a2", "a3"],
] as const;
const VAL = ["prepared", "aborted"] as const,
  VAL0 = [...VAL, "none"] as const;
const m1a = (i: string, b: number) => `1a ${i} ${b}`;
const m1b = (i: string, mb: number, b: number, v: string, a: string) => `1b ${i} ${mb} ${b} ${v} ${a}`;
const m2a = (i: string, b: number, v: string) => `2a ${i} ${b} ${v}`;
const m2b = (i: string, b: number, v: string, a: string) => `2b ${i} ${b} ${v} ${a}`;
const ALL = ["Commit", "Abort"];
for (const i of RM)
  for (const b of BAL) {
    if (b > 0) ALL.push(m1a(i, b));
    for (const v of VAL) ALL.push(m2a(i, b, v));
    for (const a of ACC) {
      for (const v of VAL) ALL.push(m2b(i, b, v, a));
      for (const vb of [-1, ...BAL]) for (const v of VAL0) ALL.push(m1b(i, b, vb, v, a));
    }
  }
const promise = (msgs: ReadonlySet<string>, i: string, b: number, a: string) => {
  for (const bal of [-1, ...BAL]) for (const val of VAL0) if (msgs.has(m1b(i, b, bal, val, a))) return { bal, val };
  return null;
};
const decided = (msgs: ReadonlySet<string>, i: string, v: string) =>
  BAL.some((b) => MAJ.some((q) => q.every((a) => msgs.has(m2b(i, b, v, a)))));
const fresh = () => ({ mbal: 0, bal: -1, val: "none" as const });
const accs = () => ({ a1: fresh(), a2: fresh(), a3: fresh() });

export default model({
  state: {
    rm: t.record(RM, t.enum("working", "prepared", "committed", "aborted")),
    acc: t.record(RM, t.record(ACC, t.struct({ mbal: t.int(0, 1), bal: t.int(-1, 1), val: t.enum(...VAL0) }))),
    msgs: t.set(t.enum(...(ALL as [string, ...string[]]))),
  },
  init: { rm: { r1: "working", r2: "working" }, acc: { r1: accs(), r2: accs() }, msgs: new Set<string>() },
})
  .action("vote", {
    each: { i: RM, v: VAL },
    when: (s, { i }) => s.rm[i] === "working",
    run(s, { i, v }) {
      s.rm[i] = v;
      s.msgs.add(m2a(i, 0, v));
    },
  })
  .action("rcvCommit", {
    each: { i: RM },
    when: (s) => s.msgs.has("Commit"),
    run(s, { i }) {
      s.rm[i] = "committed";
    },
  })
  .action("rcvAbort", {
    each: { i: RM },
    when: (s) => s.msgs.has("Abort"),
    run(s, { i }) {
      s.rm[i] = "aborted";
    },
  })
  .action("1a", {
    each: { i: RM, b: [1] },
    run(s, { i, b }) {
      s.msgs.add(m1a(i, b));
    },
  })
  .action("2a", {
    each: { i: RM, b: [1], q: [0, 1, 2] },
    when: (s, { i, b, q }) =>
      !VAL.some((v) => s.msgs.has(m2a(i, b, v))) && MAJ[q].every((a) => promise(s.msgs, i, b, a) !== null),
    run(s, { i, b, q }) {
      const best = MAJ[q].flatMap((a) => promise(s.msgs, i, b, a) ?? []).reduce((x, y) => (y.bal > x.bal ? y : x));
      s.msgs.add(m2a(i, b, best.bal === -1 ? "aborted" : best.val));
    },
  })
  .action("commit", {
    when: (s) => RM.every((i) => decided(s.msgs, i, "prepared")),
    run(s) {
      s.msgs.add("Commit");
    },
  })
  .action("abort", {
    when: (s) => RM.some((i) => decided(s.msgs, i, "aborted")),
    run(s) {
      s.msgs.add("Abort");
    },
  })
  .action("1b", {
    each: { a: ACC, i: RM, b: [1] },
    when: (s, { a, i, b }) => s.msgs.has(m1a(i, b)) && s.acc[i][a].mbal < b,
    run(s, { a, i, b }) {
      const x = s.acc[i][a];
      x.mbal = b;
      s.msgs.add(m1b(i, b, x.bal, x.val, a));
    },
  })
  .action("2b", {
    each: { a: ACC, i: RM, b: BAL, v: VAL },
    when: (s, { a, i, b, v }) => s.msgs.has(m2a(i, b, v)) && s.acc[i][a].mbal <= b,
    run(s, { a, i, b, v }) {
      s.acc[i][a] = { mbal: b, bal: b, val: v };
      s.msgs.add(m2b(i, b, v, a));
    },
  })
  .invariant("consistent", (s) => !(RM.some((i) => s.rm[i] === "aborted") && RM.some((i) => s.rm[i] === "committed")));
