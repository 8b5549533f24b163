import type { Chore, MissReason, Tallies } from "../model/meter.ts";
import type { Progress } from "./reports.ts";

export interface CallbackTiming {
  /** Such as `action "pay"`. All the bindings of an action count together. */
  readonly name: string;
  /** How often the search needed its answer, and how often the cache had that. */
  readonly calls: number;
  readonly cached: number;
  /** The other calls, by why the cache could not answer them. */
  readonly ran: Readonly<Partial<Record<MissReason, number>>>;
  /** What those calls took, with the packing of their successors. */
  readonly milliseconds: number;
  /** The fields of the state that the cache has seen it read. */
  readonly reads: readonly string[];
}

/** Where a search's time went. Times are summed over its threads. */
export interface Timings {
  /** The slowest first. */
  readonly callbacks: readonly CallbackTiming[];
  /** All the rest. `scenario` is the time in a scenario's own code. */
  readonly milliseconds: Readonly<Partial<Record<Chore | Exclude<Progress["phase"], "search">, number>>>;
}

export function timingsOf({ callbacks, chores }: Tallies, phases: Timings["milliseconds"]): Timings {
  const rows = [...callbacks].map(([name, { cached, ran, milliseconds, reads }]): CallbackTiming => {
    const calls = Object.values(ran).reduce((sum, count) => sum + count, cached);
    return { name, calls, cached, ran, milliseconds, reads: reads.toSorted() };
  });
  return {
    callbacks: rows.sort((one, other) => other.milliseconds - one.milliseconds),
    milliseconds: { ...Object.fromEntries(chores), ...phases },
  };
}
