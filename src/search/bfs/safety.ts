import { settles } from "../../model/run/properties.ts";
import { type Run, strayed, unrepeatable } from "../../model/run/replay.ts";
import type { Goal } from "../checklist.ts";
import { hasBit } from "../expand/bits.ts";
import type { SearchContext } from "./bfs.ts";
import type { Work } from "./jobs.ts";
import { depthOf, type LevelResults } from "./levels.ts";
import { findPaths, type Target, type Visit } from "./paths.ts";
import type { Tracer } from "./tracer.ts";

/** The runs that have been built so far. */
export class Evidence {
  /** For each goal that a state settled, a shortest run to such a state. */
  readonly settling = new Map<Goal, Run>();
  /** For each `deadlockFree` that holds, a shortest run to a state in which only idle steps hold it up. */
  readonly idle = new Map<Goal, Run>();

  /** Finds the runs and replays them. `isComplete` says whether the search saw every state. */
  *gather(
    context: SearchContext,
    { levels, firstDepths }: LevelResults,
    tracer: Tracer,
    isComplete: boolean,
  ): Work<void> {
    const { stepper } = context.thread.expander;
    const targets = context.checklist.goals.flatMap((goal): (Target & { goal: Goal; isIdle: boolean })[] => {
      const depth = depthOf(goal, firstDepths);
      if (depth >= 0) return [{ goal, depth, isIdle: false, matches: (visit) => matches(goal, visit) }];
      if (!isComplete || goal.property.form !== "deadlockFree" || firstDepths.idleFalse[goal.bit] < 0) return [];
      const isHeldUp = ({ idle, truth }: Visit): boolean => idle && !hasBit(truth, goal.bit);
      return [{ goal, depth: firstDepths.idleFalse[goal.bit], isIdle: true, matches: isHeldUp }];
    });
    const { hits, stray } = yield* findPaths(context, levels, targets);
    if (stray) throw strayed(stepper, stray);
    for (const [index, { goal, isIdle }] of targets.entries()) {
      const run = hits[index] && (yield* tracer.replay(hits[index].path));
      if (!run || !(isIdle || settles(stepper, goal.property, run.states.at(-1)))) {
        throw unrepeatable(stepper, [goal.property.predicate], run?.states ?? []);
      }
      (isIdle ? this.idle : this.settling).set(goal, run);
    }
  }
}

function matches({ property, bit }: Goal, { truth, stuck, predicatesFailed }: Visit): boolean {
  if (predicatesFailed) return false;
  if (property.form === "reachable") return hasBit(truth, bit);
  return !hasBit(truth, bit) && (stuck || property.form === "invariant");
}
