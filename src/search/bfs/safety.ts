import type { Predicate, Stepper } from "../../model/definition.ts";
import { breaksStep, settlesAt } from "../../model/run/properties.ts";
import { type Run, strayed, unrepeatable } from "../../model/run/replay.ts";
import type { Goal } from "../checklist.ts";
import { hasBit } from "../expand/bits.ts";
import type { SearchContext } from "./bfs.ts";
import type { Work } from "./jobs.ts";
import { depthOf, type LevelResults } from "./levels.ts";
import { findPaths, type Target, type Visit } from "./paths.ts";
import { badStartOf } from "./starts.ts";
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
    const { checklist, thread } = context;
    const { stepper } = thread.expander;
    const targets = checklist.goals.flatMap((goal): (Target & { goal: Goal; isIdle: boolean; isStep?: true })[] => {
      const depth = depthOf(goal, firstDepths);
      if (firstDepths.startFalse[goal.stepBit] === 0) {
        this.settling.set(goal, badStartOf(stepper, goal) as Run);
        return [];
      }
      if (depth > 0 && depth === firstDepths.stepFalse[goal.stepBit] + 1) {
        const isLeftBadly = ({ error }: Visit): boolean =>
          !error && hasBit(thread.space.steps?.broken ?? [], goal.stepBit);
        return [{ goal, depth: depth - 1, isIdle: false, isStep: true, matches: isLeftBadly }];
      }
      if (depth >= 0) return [{ goal, depth, isIdle: false, matches: (visit) => matches(goal, visit) }];
      if (!isComplete || goal.property.form !== "deadlockFree" || firstDepths.idleFalse[goal.bit] < 0) return [];
      const isHeldUp = ({ idle, truth }: Visit): boolean => idle && !hasBit(truth, goal.bit);
      return [{ goal, depth: firstDepths.idleFalse[goal.bit], isIdle: true, matches: isHeldUp }];
    });
    const { hits, stray } = yield* findPaths(context, levels, targets);
    if (stray) throw strayed(stepper, stray);
    for (const [index, { goal, isIdle, isStep }] of targets.entries()) {
      const stem = hits[index] && (yield* tracer.replay(hits[index].path));
      const run = stem && isStep ? withBrokenStep(stepper, stem, checklist.stepPredicates[goal.stepBit]) : stem;
      if (!run || !(isIdle || settlesAt(stepper, goal.property, run, run.transitions.length))) {
        throw unrepeatable(stepper, goal.bit < 0 ? [] : [goal.property.predicate], stem?.states ?? []);
      }
      (isIdle ? this.idle : this.settling).set(goal, run);
    }
  }
}

function withBrokenStep(stepper: Stepper, { states, transitions }: Run, predicate: Predicate): Run | undefined {
  const last = states.at(-1);
  const step = stepper.successors(last).find((each) => breaksStep(stepper, predicate, last, each));
  return step && { states: [...states, step.state], transitions: [...transitions, step] };
}

function matches({ property, bit }: Goal, { truth, stuck, predicatesFailed }: Visit): boolean {
  if (predicatesFailed) return false;
  if (property.form === "reachable") return hasBit(truth, bit);
  return !hasBit(truth, bit) && (stuck || property.form === "invariant");
}
