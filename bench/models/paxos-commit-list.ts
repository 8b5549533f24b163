// PaxosCommit from tlaplus/Examples, with its messages as records in a sorted list, which the cache cannot follow.
import { type Infer, model, t } from "rmc";

const RM = ["r1", "r2"] as const,
  ACC = ["a1", "a2", "a3"] as const,
  BAL = [0, 1],
  MAX = 28;
const MAJ = [
  ["a1", "a2"],
  ["a1", "a3"],
  ["a2", "a3"],
] as const;
const VAL = ["prepared", "aborted"] as const,
  Val = t.enum(...VAL, "none");
const Msg = t.struct({
  type: t.enum("1a", "1b", "2a", "2b", "Commit", "Abort"),
  ins: t.optional(t.enum(...RM)),
  acc: t.optional(t.enum(...ACC)),
  mbal: t.int(0, 1),
  bal: t.int(-1, 1),
  val: Val,
});
type M = Infer<typeof Msg>;
const key = (m: M) => `${m.type}${m.ins}${m.acc}${m.mbal}${m.bal}${m.val}`;
function send(s: { msgs: M[] }, part: Partial<M> & Pick<M, "type">) {
  const m: M = { ins: null, acc: null, mbal: 0, bal: 0, val: "none", ...part };
  if (s.msgs.some((x) => key(x) === key(m))) return;
  s.msgs.push(m);
  s.msgs.sort((a, b) => (key(a) < key(b) ? -1 : 1));
}
const promises = (msgs: readonly M[], i: string, b: number, q: number) =>
  msgs.filter((m) => m.type === "1b" && m.ins === i && m.mbal === b && MAJ[q].some((a) => a === m.acc));
const decided = (msgs: readonly M[], i: string, v: string) =>
  BAL.some((b) =>
    MAJ.some((q) =>
      q.every((a) => msgs.some((m) => m.type === "2b" && m.ins === i && m.bal === b && m.val === v && m.acc === a)),
    ),
  );
const fresh = () => ({ mbal: 0, bal: -1, val: "none" as const });
const accs = () => ({ a1: fresh(), a2: fresh(), a3: fresh() });

export default model({
  state: {
    rm: t.record(RM, t.enum("working", "prepared", "committed", "aborted")),
    acc: t.record(RM, t.record(ACC, t.struct({ mbal: t.int(0, 1), bal: t.int(-1, 1), val: Val }))),
    msgs: t.list(Msg, MAX),
  },
  init: { rm: { r1: "working", r2: "working" }, acc: { r1: accs(), r2: accs() }, msgs: [] },
})
  .action("vote", {
    each: { i: RM, v: VAL },
    when: (s, { i }) => s.rm[i] === "working",
    run(s, { i, v }) {
      s.rm[i] = v;
      send(s, { type: "2a", ins: i, val: v });
    },
  })
  .action("rcvCommit", {
    each: { i: RM },
    when: (s) => s.msgs.some((m) => m.type === "Commit"),
    run(s, { i }) {
      s.rm[i] = "committed";
    },
  })
  .action("rcvAbort", {
    each: { i: RM },
    when: (s) => s.msgs.some((m) => m.type === "Abort"),
    run(s, { i }) {
      s.rm[i] = "aborted";
    },
  })
  .action("1a", {
    each: { i: RM, b: [1] },
    run(s, { i, b }) {
      send(s, { type: "1a", ins: i, bal: b });
    },
  })
  .action("2a", {
    each: { i: RM, b: [1], q: [0, 1, 2] },
    when: (s, { i, b, q }) =>
      !s.msgs.some((m) => m.type === "2a" && m.ins === i && m.bal === b) && promises(s.msgs, i, b, q).length === 2,
    run(s, { i, b, q }) {
      const best = promises(s.msgs, i, b, q).reduce((x, y) => (y.bal > x.bal ? y : x));
      send(s, { type: "2a", ins: i, bal: b, val: best.bal === -1 ? "aborted" : best.val });
    },
  })
  .action("commit", {
    when: (s) => RM.every((i) => decided(s.msgs, i, "prepared")),
    run(s) {
      send(s, { type: "Commit" });
    },
  })
  .action("abort", {
    when: (s) => RM.some((i) => decided(s.msgs, i, "aborted")),
    run(s) {
      send(s, { type: "Abort" });
    },
  })
  .action("1b", {
    each: { a: ACC, i: RM, b: [1] },
    when: (s, { a, i, b }) => s.acc[i][a].mbal < b && s.msgs.some((m) => m.type === "1a" && m.ins === i && m.bal === b),
    run(s, { a, i, b }) {
      const x = s.acc[i][a];
      x.mbal = b;
      send(s, { type: "1b", ins: i, mbal: b, bal: x.bal, val: x.val, acc: a });
    },
  })
  .action("2b", {
    each: { a: ACC, i: RM, b: BAL, v: VAL },
    when: (s, { a, i, b, v }) =>
      s.acc[i][a].mbal <= b && s.msgs.some((m) => m.type === "2a" && m.ins === i && m.bal === b && m.val === v),
    run(s, { a, i, b, v }) {
      s.acc[i][a] = { mbal: b, bal: b, val: v };
      send(s, { type: "2b", ins: i, bal: b, val: v, acc: a });
    },
  })
  .invariant("consistent", (s) => !(RM.some((i) => s.rm[i] === "aborted") && RM.some((i) => s.rm[i] === "committed")));
