// PaxosCommit from tlaplus/Examples as a system, with a Set of messages and loops over it.
import { system } from "rmc";

type M = { type: string; ins?: number; acc?: number; mbal?: number; bal?: number; val?: string };
type S = { rm: string[]; acc: { mbal: number; bal: number; val: string }[][]; msgs: Set<M> };
const RM = [0, 1],
  ACC = [0, 1, 2],
  MAJ = [
    [0, 1],
    [0, 2],
    [1, 2],
  ];
const put = <T>(xs: T[], i: number, x: T) => xs.map((y, j) => (i === j ? x : y));
function* next(s: S): Generator<[string, S]> {
  const msgs = [...s.msgs];
  const has = (m: M) =>
    msgs.some(
      (x) =>
        x.type === m.type &&
        x.ins === m.ins &&
        x.acc === m.acc &&
        x.mbal === m.mbal &&
        x.bal === m.bal &&
        x.val === m.val,
    );
  const send = (m: M) => (has(m) ? s.msgs : new Set([...msgs, m])); // Set.add would keep equal records twice
  const decided = (ins: number, val: string) =>
    [0, 1].some((bal) => MAJ.some((q) => q.every((acc) => has({ type: "2b", ins, bal, val, acc }))));
  for (const ins of RM) {
    if (s.rm[ins] === "working")
      for (const val of ["prepared", "aborted"])
        yield ["vote", { ...s, rm: put(s.rm, ins, val), msgs: send({ type: "2a", ins, bal: 0, val }) }];
    if (has({ type: "Commit" })) yield ["rcvCommit", { ...s, rm: put(s.rm, ins, "committed") }];
    if (has({ type: "Abort" })) yield ["rcvAbort", { ...s, rm: put(s.rm, ins, "aborted") }];
    yield ["1a", { ...s, msgs: send({ type: "1a", ins, bal: 1 }) }];
    if (!msgs.some((m) => m.type === "2a" && m.ins === ins && m.bal === 1))
      for (const q of MAJ) {
        const got = msgs.filter((m) => m.type === "1b" && m.ins === ins && q.includes(m.acc as number));
        if (got.length === 2)
          yield [
            "2a",
            { ...s, msgs: send({ type: "2a", ins, bal: 1, val: got.find((m) => m.bal === 0)?.val ?? "aborted" }) },
          ];
      }
  }
  if (RM.every((i) => decided(i, "prepared"))) yield ["commit", { ...s, msgs: send({ type: "Commit" }) }];
  if (RM.some((i) => decided(i, "aborted"))) yield ["abort", { ...s, msgs: send({ type: "Abort" }) }];
  for (const m of msgs)
    if (m.type === "1a" || m.type === "2a")
      for (const acc of ACC) {
        const ins = m.ins as number,
          bal = m.bal as number,
          a = s.acc[ins][acc],
          set = (x: typeof a) => put(s.acc, ins, put(s.acc[ins], acc, x));
        if (m.type === "1a" && a.mbal < bal)
          yield [
            "1b",
            {
              ...s,
              acc: set({ ...a, mbal: bal }),
              msgs: send({ type: "1b", ins, acc, mbal: bal, bal: a.bal, val: a.val }),
            },
          ];
        if (m.type === "2a" && a.mbal <= bal)
          yield [
            "2b",
            {
              ...s,
              acc: set({ mbal: bal, bal, val: m.val as string }),
              msgs: send({ type: "2b", ins, acc, bal, val: m.val }),
            },
          ];
      }
}
export default system<S>({
  init: {
    rm: ["working", "working"],
    acc: RM.map(() => ACC.map(() => ({ mbal: 0, bal: -1, val: "none" }))),
    msgs: new Set(),
  },
  next,
}).invariant("consistent", (s) => !(s.rm.includes("aborted") && s.rm.includes("committed")));
