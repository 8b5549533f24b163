import type { Checklist, Goal } from "../checklist.ts";
import { hasBit } from "../expand/bits.ts";
import type { RoundResult } from "./jobs.ts";

/** For each predicate, the least depth at which something was seen, or -1. */
export interface FirstDepths {
  readonly everTrue: number[];
  readonly everFalse: number[];
  readonly stuckFalse: number[];
  readonly idleFalse: number[];
}

/** What the finished levels add up to. With the store, it is all that a search needs in order to go on. */
export interface LevelResults {
  /** Level d is the states from `levels[d]` up to `levels[d + 1]`. The last level is found but not yet expanded. */
  readonly levels: number[];
  /** For each binding, how many states enabled it. */
  readonly fired: number[];
  /** For each binding, 1 if it has changed a state. */
  readonly moved: number[];
  readonly firstDepths: FirstDepths;
  /** Edges in the graph. */
  edges: number;
}

export function noResults(predicates: number): LevelResults {
  const never = (): number[] => new Array(predicates).fill(-1);
  return {
    levels: [0],
    fired: [],
    moved: [],
    firstDepths: { everTrue: never(), everFalse: never(), stuckFalse: never(), idleFalse: never() },
    edges: 0,
  };
}

/** It is idempotent, so it is safe for a level that is cut short and done again. */
export function addFirstDepths({ firstDepths, moved }: LevelResults, round: RoundResult, depth: number): void {
  for (const binding of round.moved) {
    while (moved.length <= binding) moved.push(0);
    moved[binding] = 1;
  }
  for (const kind of ["everTrue", "everFalse", "stuckFalse", "idleFalse"] as const) {
    const depths = firstDepths[kind];
    for (let bit = 0; bit < depths.length; bit++) if (depths[bit] < 0 && hasBit(round[kind], bit)) depths[bit] = depth;
  }
}

export function addCounts(total: number[], counts: readonly number[]): void {
  for (let index = 0; index < counts.length; index++) total[index] = (total[index] ?? 0) + counts[index];
}

/** The depth of the nearest state that settles a goal: a violation, or for `reachable` a witness. Otherwise -1. */
export function depthOf({ property, bit }: Goal, firstDepths: FirstDepths): number {
  if (property.form === "invariant") return firstDepths.everFalse[bit];
  if (property.form === "deadlockFree") return firstDepths.stuckFalse[bit];
  return property.form === "reachable" ? firstDepths.everTrue[bit] : -1;
}

/** The invariants that have been seen to fail. */
export function brokenGoals({ goals }: Checklist, firstDepths: FirstDepths): Goal[] {
  return goals.filter((goal) => goal.property.form !== "reachable" && depthOf(goal, firstDepths) >= 0);
}
