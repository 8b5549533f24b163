// MultiPaxos as state machine replication of one key, with one write and one read. After MultiPaxos_MC_small in
// tlaplus/Examples, by Guanzhou Hu. TLC finds 343,796 states with symmetry, and 2,062,561 without.
import { type DeepReadonly, family, type Infer, model, t } from "rmc";

const COMMANDS = ["w1", "r1"] as const;
const SLOTS = [0, 1];
const Command = t.enum(...COMMANDS);
const Value = t.optional(t.enum("w1"));
const Slot = t.int(0, SLOTS.length - 1);
const Ballot = t.int(1, 2);
const Vote = t.struct({ bal: t.int(0, 2), cmd: t.optional(Command) });
const Instance = t.struct({
  status: t.enum("Empty", "Preparing", "Accepting", "Committed"),
  cmd: t.optional(Command),
  voted: Vote,
});
const Event = t.union({ Req: { cmd: Command }, Ack: { cmd: Command, val: Value } });

type Events = readonly DeepReadonly<Infer<typeof Event>>[];

const positionOf = (observed: Events, type: "Req" | "Ack", cmd: string): number =>
  observed.findIndex((event) => event.type === type && event.cmd === cmd);

function isLinearizable(observed: Events): boolean {
  const resultOf = (cmd: string) => observed.flatMap((e) => (e.type === "Ack" && e.cmd === cmd ? [e.val] : []))[0];
  return [COMMANDS, [...COMMANDS].reverse()].some(
    ([first, second]) =>
      resultOf(first) === null &&
      resultOf(second) === (first === "w1" ? first : null) &&
      positionOf(observed, "Ack", second) > positionOf(observed, "Req", first),
  );
}

export default family({
  name: "MultiPaxos",
  params: { replicas: 3 },
  about: { replicas: { min: 1, max: 7 } },
  build({ params: { replicas } }) {
    const majority = Math.floor(replicas / 2) + 1;
    const Replica = t.symmetric(...Array.from({ length: replicas }, (_, index) => `s${index + 1}`));
    const Node = t.struct({
      isDone: t.bool,
      leader: t.optional(Replica),
      kvalue: Value,
      commitUpTo: t.int(0, SLOTS.length),
      balPrepared: t.int(0, 2),
      balMaxKnown: t.int(0, 2),
      insts: t.array(Instance, SLOTS.length),
    });
    const State = {
      msgs: t.set(
        t.union({
          Prepare: { src: Replica, bal: Ballot },
          PrepareReply: { src: Replica, bal: Ballot, votes: t.array(Vote, SLOTS.length) },
          Accept: { src: Replica, bal: Ballot, slot: Slot, cmd: t.optional(Command) },
          AcceptReply: { src: Replica, bal: Ballot, slot: Slot },
          CommitNotice: { slot: Slot },
        }),
      ),
      node: t.record(Replica, Node),
      pending: t.list(Command, COMMANDS.length),
      observed: t.list(Event, 2 * COMMANDS.length),
    };
    type Draft = { [Field in keyof typeof State]: Infer<(typeof State)[Field]> };
    type View = DeepReadonly<Draft>;

    const empty = { status: "Empty", cmd: null, voted: { bal: 0, cmd: null } } as const;
    const idle = { isDone: false, leader: null, kvalue: null, commitUpTo: 0, balPrepared: 0, balMaxKnown: 0 };
    const node = Object.fromEntries(Replica.values.map((r) => [r, { ...idle, insts: SLOTS.map(() => empty) }]));

    const terminated = (s: View) =>
      s.pending.length === 0 && COMMANDS.every((cmd) => s.observed.some((e) => e.type === "Ack" && e.cmd === cmd));
    const isPreparedLeader = ({ node }: View, r: string) =>
      node[r].leader === r && node[r].balPrepared === node[r].balMaxKnown;
    const unseenPending = (s: View, r: string) =>
      s.pending.filter((c) => !s.node[r].insts.some(({ cmd }) => cmd === c));
    const mayCommitNext = ({ node }: View, r: string) => node[r].insts[node[r].commitUpTo]?.status === "Accepting";
    const prepareReplies = (s: View, r: string) =>
      s.msgs.of("PrepareReply").filter((m) => m.bal === s.node[r].balMaxKnown);

    function observe(s: Draft, event: Infer<typeof Event>) {
      if (!s.observed.some((seen) => JSON.stringify(seen) === JSON.stringify(event))) s.observed.push(event);
    }
    function promise(s: Draft, r: string, leader: string, bal: number) {
      const own = s.node[r];
      own.leader = leader;
      own.balMaxKnown = bal;
      for (const inst of own.insts) if (inst.status === "Accepting") inst.status = "Preparing";
      s.msgs.add({ type: "PrepareReply", src: r, bal, votes: own.insts.map(({ voted }) => voted) });
    }
    function accept(s: Draft, r: string, bal: number, slot: number, cmd: Infer<typeof Vote>["cmd"]) {
      s.node[r].insts[slot] = { status: "Accepting", cmd, voted: { bal, cmd } };
      s.msgs.add({ type: "AcceptReply", src: r, bal, slot });
    }
    function commitNext(own: Infer<typeof Node>) {
      const inst = own.insts[own.commitUpTo++];
      inst.status = "Committed";
      if (inst.cmd === "w1") own.kvalue = inst.cmd;
    }

    return model({ state: State, init: { msgs: [], node, pending: COMMANDS, observed: [] } })
      .action("BecomeLeader", {
        each: { r: Replica, bal: Ballot },
        when: (s, { r, bal }) =>
          s.node[r].leader !== r &&
          bal > s.node[r].balMaxKnown &&
          !s.msgs.some((m) => m.type === "Prepare" && m.bal === bal) &&
          !terminated(s),
        run(s, { r, bal }) {
          s.node[r].balPrepared = 0;
          s.msgs.add({ type: "Prepare", src: r, bal });
          promise(s, r, r, bal);
        },
      })
      .action("HandlePrepare", {
        each: { r: Replica, m: (s) => s.msgs.of("Prepare") },
        when: (s, { r, m }) => m.bal > s.node[r].balMaxKnown && !terminated(s),
        run: (s, { r, m }) => promise(s, r, m.src, m.bal),
      })
      .action("HandlePrepareReplies", {
        each: { r: Replica },
        when: (s, { r }) =>
          s.node[r].leader === r &&
          s.node[r].balPrepared === 0 &&
          prepareReplies(s, r).size >= majority &&
          !terminated(s),
        run(s, { r }) {
          const own = s.node[r];
          own.balPrepared = own.balMaxKnown;
          for (const [slot, inst] of own.insts.entries()) {
            const votes = prepareReplies(s, r).map((m) => m.votes[slot]);
            inst.cmd = votes.reduce((peak, vote) => (vote.bal > peak.bal ? vote : peak)).cmd;
            if (inst.status === "Preparing" || (inst.status === "Empty" && inst.cmd !== null))
              inst.status = "Accepting";
            if (inst.status === "Accepting")
              s.msgs.add({ type: "Accept", src: r, bal: own.balPrepared, slot, cmd: inst.cmd });
          }
        },
      })
      .action("TakeNewRequest", {
        each: { r: Replica },
        when: (s, { r }) =>
          isPreparedLeader(s, r) &&
          s.node[r].insts.some(({ status }) => status === "Empty") &&
          unseenPending(s, r).length > 0,
        run(s, { r }) {
          const { insts, balPrepared: bal } = s.node[r];
          const [slot, [cmd]] = [insts.findIndex(({ status }) => status === "Empty"), unseenPending(s, r)];
          s.msgs.add({ type: "Accept", src: r, bal, slot, cmd });
          accept(s, r, bal, slot, cmd);
          observe(s, { type: "Req", cmd });
        },
      })
      .action("HandleAccept", {
        each: { r: Replica, m: (s) => s.msgs.of("Accept") },
        when: (s, { r, m }) =>
          m.bal >= s.node[r].balMaxKnown && m.bal > s.node[r].insts[m.slot].voted.bal && !terminated(s),
        run(s, { r, m }) {
          s.node[r].leader = m.src;
          s.node[r].balMaxKnown = m.bal;
          accept(s, r, m.bal, m.slot, m.cmd);
        },
      })
      .action("HandleAcceptReplies", {
        each: { r: Replica },
        when: (s, { r }) =>
          isPreparedLeader(s, r) &&
          mayCommitNext(s, r) &&
          s.msgs.of("AcceptReply").count((m) => m.slot === s.node[r].commitUpTo && m.bal === s.node[r].balPrepared) >=
            majority &&
          !terminated(s),
        run(s, { r }) {
          const { commitUpTo: slot, kvalue: val, insts } = s.node[r];
          const cmd = insts[slot].cmd as (typeof COMMANDS)[number];
          commitNext(s.node[r]);
          observe(s, { type: "Ack", cmd, val });
          s.pending = s.pending.filter((other) => other !== cmd);
          s.msgs.add({ type: "CommitNotice", slot });
        },
      })
      .action("HandleCommitNotice", {
        each: { r: Replica },
        when: (s, { r }) =>
          s.node[r].leader !== r &&
          mayCommitNext(s, r) &&
          s.msgs.has({ type: "CommitNotice", slot: s.node[r].commitUpTo }) &&
          !terminated(s),
        run: (s, { r }) => commitNext(s.node[r]),
      })
      .action("Finish", {
        each: { r: Replica },
        when: (s, { r }) => terminated(s) && !s.node[r].isDone,
        run(s, { r }) {
          s.node[r].isDone = true;
        },
      })
      .invariant("Linearizability", (s) => !terminated(s) || isLinearizable(s.observed))
      .deadlockFree("NoDeadlock", (s) => Replica.values.every((r) => s.node[r].isDone));
  },
});
