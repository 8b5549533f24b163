import type { Checklist, Goal } from "../checklist.ts";
import { hasBit } from "../expand/bits.ts";
import type { RoundResult } from "./jobs.ts";

/** For each predicate, the least depth at which something was seen, or -1. */
export interface FirstDepths {
  readonly everTrue: number[];
  readonly everFalse: number[];
  readonly stuckFalse: number[];
  readonly idleFalse: number[];
  /** For each predicate of steps, the depth of the state that the step leaves. */
  readonly stepFalse: number[];
  /** For the same, 0 if its goal fails in an initial state that no predicate of states judges. */
  readonly startFalse: number[];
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

export function noResults({ predicates, stepPredicates }: Checklist): LevelResults {
  const never = (some = predicates): number[] => some.map(() => -1);
  const ofSteps = { stepFalse: never(stepPredicates), startFalse: never(stepPredicates) };
  return {
    levels: [0],
    fired: [],
    moved: [],
    firstDepths: { everTrue: never(), everFalse: never(), stuckFalse: never(), idleFalse: never(), ...ofSteps },
    edges: 0,
  };
}

/** It is idempotent, so it is safe for a level that is cut short and done again. */
export function addFirstDepths({ firstDepths, moved }: LevelResults, round: RoundResult, depth: number): void {
  for (const binding of round.moved) {
    while (moved.length <= binding) moved.push(0);
    moved[binding] = 1;
  }
  for (const kind of ["everTrue", "everFalse", "stuckFalse", "idleFalse", "stepFalse"] as const) {
    const depths = firstDepths[kind];
    for (let bit = 0; bit < depths.length; bit++) if (depths[bit] < 0 && hasBit(round[kind], bit)) depths[bit] = depth;
  }
}

export function addCounts(total: number[], counts: readonly number[]): void {
  for (let index = 0; index < counts.length; index++) total[index] = (total[index] ?? 0) + counts[index];
}

/** The depth of the nearest state that settles a goal: a violation, or for `reachable` a witness. Otherwise -1. */
export function depthOf({ property, bit, stepBit }: Goal, firstDepths: FirstDepths): number {
  if (stepBit >= 0) {
    const { everFalse, stepFalse, startFalse } = firstDepths;
    const depths = [everFalse[bit], startFalse[stepBit], stepFalse[stepBit] < 0 ? -1 : stepFalse[stepBit] + 1];
    return depths.some((depth) => depth >= 0) ? Math.min(...depths.filter((depth) => depth >= 0)) : -1;
  }
  if (property.form === "invariant") return firstDepths.everFalse[bit];
  if (property.form === "deadlockFree") return firstDepths.stuckFalse[bit];
  return property.form === "reachable" ? firstDepths.everTrue[bit] : -1;
}

/** The invariants that have been seen to fail. */
export function brokenGoals({ goals }: Checklist, firstDepths: FirstDepths): Goal[] {
  return goals.filter((goal) => goal.property.form !== "reachable" && depthOf(goal, firstDepths) >= 0);
}
