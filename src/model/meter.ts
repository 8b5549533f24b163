/** Why the cache did not answer a call. */
export type MissReason = "off" | "warm-up" | "learned" | "audited" | "varied" | "unwatchable" | "full" | "bypassed";

/** The work of a search that is not the model's own code. */
export type Chore = "learning" | "spot checks" | "expanding" | "storing" | "growing" | "scenario";

/** What is known of one action or property. */
export interface CallbackTally {
  cached: number;
  readonly ran: Partial<Record<MissReason, number>>;
  milliseconds: number;
  /** The fields of the state that it has been seen to read. */
  reads: string[];
}

/** It is plain data, for any thread. A callback's name is such as `action "pay"`. */
export interface Tallies {
  readonly callbacks: Map<string, CallbackTally>;
  readonly chores: Map<Chore, number>;
}

/** Whatever has a phrase that names it: a predicate, or else a binding. */
export type Metered = { readonly owner: string } | { readonly action: string };

/** Counts and times one thread's work, for `--timings`. Each stretch of time is charged once, to the innermost work. */
export class Meter {
  private tallies = noTallies();
  private readonly named = new Map<Metered, string>();
  /** All the time that has been charged. */
  private charged = 0;

  /** A moment to pass to `ran` or `did`. It stands still while work that has been charged goes on. */
  now(): number {
    return performance.now() - this.charged;
  }

  /** Charges a run of a callback. Without a reason, it is more of a run that has been counted. */
  ran(callback: Metered, since: number, reason?: MissReason): void {
    const tally = this.tallyOf(callback);
    tally.milliseconds += this.charge(since);
    if (reason) this.count(callback, reason);
  }

  count(callback: Metered, reason: MissReason): void {
    const { ran } = this.tallyOf(callback);
    ran[reason] = (ran[reason] ?? 0) + 1;
  }

  did(chore: Chore, since: number): void {
    const { chores } = this.tallies;
    chores.set(chore, (chores.get(chore) ?? 0) + this.charge(since));
  }

  tallyOf(callback: Metered): CallbackTally {
    let name = this.named.get(callback);
    if (name === undefined) {
      name = "action" in callback ? `action "${callback.action}"` : callback.owner.replace(/^The /, "");
      this.named.set(callback, name);
    }
    return tallyIn(this.tallies, name);
  }

  /** Gives what it has, and starts again. */
  drain(): Tallies {
    const { tallies } = this;
    this.tallies = noTallies();
    return tallies;
  }

  private charge(since: number): number {
    const milliseconds = this.now() - since;
    this.charged += milliseconds;
    return milliseconds;
  }
}

export function noTallies(): Tallies {
  return { callbacks: new Map(), chores: new Map() };
}

export function addTallies(total: Tallies, { callbacks, chores }: Tallies): void {
  for (const [chore, milliseconds] of chores) total.chores.set(chore, (total.chores.get(chore) ?? 0) + milliseconds);
  for (const [name, { cached, ran, milliseconds, reads }] of callbacks) {
    const sum = tallyIn(total, name);
    sum.cached += cached;
    sum.milliseconds += milliseconds;
    sum.reads = [...new Set([...sum.reads, ...reads])];
    for (const [reason, count] of Object.entries(ran) as [MissReason, number][]) {
      sum.ran[reason] = (sum.ran[reason] ?? 0) + count;
    }
  }
}

function tallyIn({ callbacks }: Tallies, name: string): CallbackTally {
  let tally = callbacks.get(name);
  if (tally === undefined) {
    tally = { cached: 0, ran: {}, milliseconds: 0, reads: [] };
    callbacks.set(name, tally);
  }
  return tally;
}
