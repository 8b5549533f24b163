// Verdicts for the properties that one state settles: invariants, deadlock and reachability.
import type { Property, Stepper } from "../model/definition.ts";
import { ModelError } from "../model/model-error.ts";
import { labelOf } from "../model/show.ts";
import type { Ledger } from "./ledger.ts";
import type { Ending, Setting } from "./levels.ts";
import { hasBit } from "./machine/machine.ts";
import { findPaths, type Target, type Visit } from "./paths.ts";
import { depthOf, type Goal } from "./plan.ts";
import { type Run, replay, strayed, traceOf, unrepeatable } from "./replay.ts";
import type { Work } from "./work.ts";

/** For each goal that a state settled, a shortest run to such a state, replayed. */
export function* settlingRuns(setting: Setting, { levels, sightings }: Ledger): Work<Map<Goal, Run>> {
  const { stepper } = setting.visitor.machine;
  const goals = setting.plan.goals.filter((goal) => depthOf(goal, sightings) >= 0);
  const targets = goals.map((goal): Target => ({ depth: depthOf(goal, sightings), matches: (v) => matches(goal, v) }));
  const { hits, stray } = yield* findPaths(setting, levels, targets);
  if (stray) throw strayed(stepper, stray);
  const runs = new Map<Goal, Run>();
  goals.forEach((goal, index) => {
    const run = hits[index] && replay(stepper, hits[index].path);
    if (!run || !settles(stepper, goal.property, run.states.at(-1))) {
      throw unrepeatable(stepper, [goal.property.predicate], run?.states ?? []);
    }
    runs.set(goal, run);
  });
  return runs;
}

/** Whether a state violates an invariant, is a deadlock, or is a witness for `reachable`. */
export function settles(stepper: Stepper, { form, predicate }: Property, state: unknown): boolean {
  if (form === "reachable") return stepper.test(predicate, state);
  return !stepper.test(predicate, state) && (form !== "deadlockFree" || stepper.successors(state).length === 0);
}

/** The error that ended a search, raised again from the first state that causes it, with a shortest trace there. */
export function* errorOf(setting: Setting, { levels }: Ledger, { depth, failure }: Ending): Work<ModelError> {
  const { stepper } = setting.visitor.machine;
  const matches = (visit: Visit): boolean => (failure?.in === "predicate" ? !!visit.predicatesFailed : !!visit.error);
  const { hits, stray } = yield* findPaths(setting, levels, [{ depth, matches }]);
  if (stray) return strayed(stepper, stray);
  if (!hits[0]?.error) {
    return new ModelError("nondeterministic", `${failure?.message}\nIt did not happen again, so there is no trace.`);
  }
  const { path, error } = hits[0];
  error.trace = traceOf(stepper, replay(stepper, path));
  const labels = error.trace.steps.map(labelOf);
  if (labels.length > 12) labels.splice(6, labels.length - 12, `… ${labels.length - 12} more …`);
  error.message += labels.length === 0 ? "\n    in an initial state" : `\n    after ${labels.join(" → ")}`;
  return error;
}

function matches({ property, bit }: Goal, { truth, stuck, predicatesFailed }: Visit): boolean {
  if (predicatesFailed) return false;
  if (property.form === "reachable") return hasBit(truth, bit);
  return !hasBit(truth, bit) && (stuck || property.form === "invariant");
}
