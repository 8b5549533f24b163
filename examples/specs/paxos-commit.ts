// Paxos Commit: one instance of Paxos decides each resource manager's vote. After PaxosCommit in tlaplus/Examples, by Jim
// Gray and Leslie Lamport. TLC finds 1,321,761 states.
import { family, type Infer, model, type Queries, t } from "rmc";

const Acceptor = t.enum("a1", "a2", "a3");
const Majority = [
  ["a1", "a2"],
  ["a1", "a3"],
  ["a2", "a3"],
] as const;
const Vote = t.enum("prepared", "aborted");
const VoteOrNone = t.enum("prepared", "aborted", "none");

export default family({
  name: "PaxosCommit",
  params: { managers: 2, maxBallot: 1 },
  about: { managers: { min: 1, max: 9 }, maxBallot: { min: 1, max: 9 } },
  build({ params: { managers, maxBallot } }) {
    const RM = t.enum(...Array.from({ length: managers }, (_, index) => `r${index + 1}`));
    const [Ballot, LaterBallot, BallotOrNone] = [t.int(0, maxBallot), t.int(1, maxBallot), t.int(-1, maxBallot)];
    const ballots = Array.from({ length: maxBallot + 1 }, (_, ballot) => ballot);
    const Message = t.union({
      phase1a: { ins: RM, bal: LaterBallot },
      phase1b: { ins: RM, mbal: Ballot, bal: BallotOrNone, val: VoteOrNone, acc: Acceptor },
      phase2a: { ins: RM, bal: Ballot, val: Vote },
      phase2b: { acc: Acceptor, ins: RM, bal: Ballot, val: Vote },
      Commit: {},
      Abort: {},
    });
    const forAll = <const V>(value: V): Record<string, V> => Object.fromEntries(RM.values.map((rm) => [rm, value]));
    const fresh = { mbal: 0, bal: -1, val: "none" } as const;

    const start = model({
      state: {
        rmState: t.record(RM, t.enum("working", "prepared", "committed", "aborted")),
        aState: t.record(RM, t.record(Acceptor, t.struct({ mbal: Ballot, bal: BallotOrNone, val: VoteOrNone }))),
        msgs: t.set(Message),
      },
      init: { rmState: forAll("working"), aState: forAll({ a1: fresh, a2: fresh, a3: fresh }), msgs: [] },
    });
    type Messages = Queries<Infer<typeof Message>>;
    const promises = (msgs: Messages, rm: string, bal: number, majority: readonly string[]) =>
      msgs.of("phase1b").filter((m) => m.ins === rm && m.mbal === bal && majority.includes(m.acc));
    const decided = (msgs: Messages, ins: string, val: "prepared" | "aborted") =>
      ballots.some((bal) =>
        Majority.some((ms) => ms.every((acc) => msgs.has({ type: "phase2b", ins, bal, val, acc }))),
      );

    return start
      .action("RMVote", {
        each: { rm: RM, val: Vote },
        when: (s, { rm }) => s.rmState[rm] === "working",
        run(s, { rm, val }) {
          s.rmState[rm] = val;
          s.msgs.add({ type: "phase2a", ins: rm, bal: 0, val });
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
      .action("Phase1a", {
        each: { bal: LaterBallot, rm: RM },
        run(s, { bal, rm }) {
          s.msgs.add({ type: "phase1a", ins: rm, bal });
        },
      })
      .action("Phase2a", {
        each: { bal: LaterBallot, rm: RM, ms: Majority },
        when: (s, { bal, rm, ms }) =>
          !s.msgs.some((m) => m.type === "phase2a" && m.bal === bal && m.ins === rm) &&
          ms.every((acc) => promises(s.msgs, rm, bal, ms).some((m) => m.acc === acc)),
        run(s, { bal, rm, ms }) {
          const latest = promises(s.msgs, rm, bal, ms).reduce((best, m) => (m.bal > best.bal ? m : best));
          s.msgs.add({ type: "phase2a", ins: rm, bal, val: latest.val === "none" ? "aborted" : latest.val });
        },
      })
      .action("DecideCommit", {
        when: (s) => RM.values.every((rm) => decided(s.msgs, rm, "prepared")),
        run(s) {
          s.msgs.add({ type: "Commit" });
        },
      })
      .action("DecideAbort", {
        when: (s) => RM.values.some((rm) => decided(s.msgs, rm, "aborted")),
        run(s) {
          s.msgs.add({ type: "Abort" });
        },
      })
      .action("Phase1b", {
        each: { acc: Acceptor, m: (s) => s.msgs.of("phase1a") },
        when: (s, { acc, m }) => s.aState[m.ins][acc].mbal < m.bal,
        run(s, { acc, m }) {
          const own = s.aState[m.ins][acc];
          own.mbal = m.bal;
          s.msgs.add({ type: "phase1b", ins: m.ins, mbal: m.bal, bal: own.bal, val: own.val, acc });
        },
      })
      .action("Phase2b", {
        each: { acc: Acceptor, m: (s) => s.msgs.of("phase2a") },
        when: (s, { acc, m }) => s.aState[m.ins][acc].mbal <= m.bal,
        run(s, { acc, m }) {
          s.aState[m.ins][acc] = { mbal: m.bal, bal: m.bal, val: m.val };
          s.msgs.add({ type: "phase2b", ins: m.ins, bal: m.bal, val: m.val, acc });
        },
      })
      .invariant("TCConsistent", (s) => {
        const states = Object.values(s.rmState);
        return !(states.includes("aborted") && states.includes("committed"));
      });
  },
});
