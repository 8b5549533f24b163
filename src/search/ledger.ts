import { hasBit } from "./machine/machine.ts";
import type { Tally } from "./work.ts";

/** For each predicate, the least depth at which something was seen, or -1. */
export interface Sightings {
  readonly everTrue: number[];
  readonly everFalse: number[];
  readonly stuckFalse: number[];
}

/** What the finished levels add up to. With the store, it is all that a search needs in order to go on. */
export interface Ledger {
  /** Level d is the states from `levels[d]` up to `levels[d + 1]`. The last level is found but not yet expanded. */
  readonly levels: number[];
  /** For each binding, how many states enabled it. */
  readonly fired: number[];
  readonly sightings: Sightings;
  /** Edges in the graph. */
  edges: number;
}

export function emptyLedger(predicates: number): Ledger {
  const never = (): number[] => new Array(predicates).fill(-1);
  return {
    levels: [0],
    fired: [],
    sightings: { everTrue: never(), everFalse: never(), stuckFalse: never() },
    edges: 0,
  };
}

/** Seeing something twice changes nothing, so this is safe for a level that is cut short and done again. */
export function addSightings(sightings: Sightings, tally: Tally, depth: number): void {
  for (const kind of ["everTrue", "everFalse", "stuckFalse"] as const) {
    const depths = sightings[kind];
    for (let bit = 0; bit < depths.length; bit++) if (depths[bit] < 0 && hasBit(tally[kind], bit)) depths[bit] = depth;
  }
}

export function addCounts(total: number[], counts: readonly number[]): void {
  for (let index = 0; index < counts.length; index++) total[index] = (total[index] ?? 0) + counts[index];
}
