// A reduction for a store whose writes are not awaited one by one, as LangGraph's are not. With n of them in flight
// there are n! orders, and almost none can be told apart. An adapter vouches that the process only ever waits for all
// the writes of a group together, and that two writes commute unless they are rivals. Then a write need land only
//
//   - with the rest of its group, when that lets the process go on (`flush`);
//   - just before a read whose reply it changes (`early`); or
//   - while a rival is in flight too.
//
// Any other landing can be put off to one of those with no change that anything sees.
import type { Landing, LifeHistory, RealCode, ServiceCall, ServiceState, Wait } from "./code.ts";
import type { Plan, WriteKind } from "./plan.ts";
import type { CallWait, LifeState, ProcessState } from "./process.ts";

/** A `WriteKind` with numbers for its texts, which are long and often compared. */
type KnownWrite = Omit<WriteKind, "slot" | "content"> & { readonly slot: number; readonly content: number };

interface Traffic {
  readonly reads: readonly ServiceCall[];
  readonly writes: readonly KnownWrite[];
}

export class WriteBehind {
  /** The store's position among the services. */
  readonly service: number;
  private readonly plan: Plan;
  private readonly code: RealCode;
  private readonly kinds = new Map<ServiceCall, KnownWrite | undefined>();
  private readonly traffic: Traffic[] = [];
  private readonly numbers = new Map<string, number>();

  constructor(plan: Plan, code: RealCode) {
    this.service = plan.services.findIndex(({ kindOfWrite }) => kindOfWrite);
    this.plan = plan;
    this.code = code;
  }

  /** Nothing for a read, or for a call of another service. */
  private kindOf(call: ServiceCall): KnownWrite | undefined {
    const known = this.kinds.get(call);
    if (known || call.service !== this.service || this.kinds.has(call)) return known;
    const kind = this.plan.services[call.service].kindOfWrite?.(call.method, call.args.copy() as unknown[]);
    const numberOf = (text: string): number =>
      this.numbers.get(text) ?? this.numbers.set(text, this.numbers.size).size - 1;
    this.kinds.set(call, kind && { ...kind, slot: numberOf(kind.slot), content: numberOf(kind.content) });
    return this.kinds.get(call);
  }

  isDeferred(wait: Wait): boolean {
    return wait.kind === "call" && this.kindOf(wait.call)?.isDeferred === true;
  }

  roleOf(kind: string, call: ServiceCall): "read" | "unheard" | undefined {
    if (call.service !== this.service) return undefined;
    return this.kindOf(call) === undefined ? "read" : kind === "early" || kind === "late" ? "unheard" : undefined;
  }

  /** The groups of a life's writes that are ready to be flushed. */
  groupsOf({ history }: LifeState): CallWait[][] {
    const groups = new Map<string, CallWait[]>();
    for (const wait of history.waits.filter((each) => each.kind === "call")) {
      const group = this.kindOf(wait.call)?.group;
      if (group !== undefined) groups.set(group, [...(groups.get(group) ?? []), wait]);
    }
    return [...groups.values()].filter((waits) => waits.every((wait) => this.isDeferred(wait)));
  }

  /** Lands those of a group that have not landed early. Gives the store and the reply after each of the group. */
  landAll({ history, held }: LifeState, group: readonly CallWait[], before: ServiceState, clock: number): Landing[] {
    let state = before;
    return group.map((wait) => {
      const reply = held[history.waits.indexOf(wait)];
      const landing = reply ? { state, reply } : this.code.land(state, wait.call, clock);
      state = landing.state;
      return landing;
    });
  }

  /** The history after a group's replies, if they are of any use yet: they set something going, or nothing else can. */
  acknowledged(
    before: LifeHistory,
    group: readonly CallWait[],
    landings: readonly Landing[],
    clock: number,
  ): LifeHistory | undefined {
    const after = group.reduce(
      (history, wait, at) => this.code.resume(history, wait, landings[at].reply, clock),
      before,
    );
    const isBusy = before.waits.some(
      (wait) => (wait.kind === "call" || wait.kind === "choice") && !this.isDeferred(wait),
    );
    const isChanged =
      after.ending?.id !== before.ending?.id || after.waits.length !== before.waits.length - group.length;
    return isChanged || !isBusy ? after : undefined;
  }

  /** The reads and deferred writes that a process has in flight. */
  private trafficOf({ id, lives }: ProcessState): Traffic {
    if (this.traffic[id]) return this.traffic[id];
    const calls = lives.flatMap(({ history, held }) =>
      history.waits.flatMap((wait, at) =>
        wait.kind === "call" && wait.call.service === this.service && !held[at] ? [wait.call] : [],
      ),
    );
    const writes = calls.flatMap((call) => this.kindOf(call) ?? []).filter(({ isDeferred }) => isDeferred);
    this.traffic[id] = { reads: calls.filter((call) => !this.kindOf(call)), writes };
    return this.traffic[id];
  }

  /** Who could tell if a write landed now. */
  witnessOf(
    write: ServiceCall,
    state: ServiceState,
    all: readonly ProcessState[],
    clock: number,
  ): "read" | "rival" | undefined {
    const { slot, content } = this.kindOf(write) as KnownWrite;
    let isSeen = false;
    for (const process of all) {
      if (process.lives.length === 0) continue;
      const { reads, writes } = this.trafficOf(process);
      for (const other of writes) if (other.slot === slot && other.content !== content) return "rival";
      for (const read of reads) {
        const { code } = this;
        isSeen ||=
          code.land(code.land(state, write, clock).state, read, clock).reply !== code.land(state, read, clock).reply;
      }
    }
    return isSeen ? "read" : undefined;
  }
}
