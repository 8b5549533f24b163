// Gives the error that ended a search a shortest trace to where it happened.
import { type SpotCheckError, ModelError } from "../../model/model-error.ts";
import { labelOf } from "../../base/show.ts";
import type { LevelResults } from "./levels.ts";
import type { SearchContext } from "./bfs.ts";
import { isSameState } from "../expand/expander.ts";
import { findPaths, type Visit } from "./paths.ts";
import { type Run, strayed, traceOf, unproven } from "../../model/run/replay.ts";
import type { Tracer } from "./tracer.ts";
import type { RoundResult, Work } from "./jobs.ts";

/** A model's error in the last level, raised again from the first state that causes it. */
export function* errorOf(
  setting: SearchContext,
  { levels }: LevelResults,
  tracer: Tracer,
  failure: NonNullable<RoundResult["failure"]>,
): Work<ModelError> {
  const matches = (visit: Visit): boolean => (failure.in === "predicate" ? !!visit.predicatesFailed : !!visit.error);
  const { hits, stray } = yield* findPaths(setting, levels, [{ depth: levels.length - 2, matches }]);
  if (stray) return strayed(setting.visitor.machine.stepper, stray);
  if (hits[0]?.error) return withTrace(setting, hits[0].error, yield* tracer.replay(hits[0].path));
  const message = `${failure.message}\nIt did not happen again, so there is no trace.`;
  return unproven(new ModelError("nondeterministic", message));
}

/** An alarm, with a trace if its state can be found again. A model that is at fault may well not allow that. */
export function* traced(setting: SearchContext, { levels }: LevelResults, tracer: Tracer, alarm: SpotCheckError): Work<ModelError> {
  const { machine, inserter } = setting.visitor;
  const { scene } = alarm;
  const index = scene ? inserter.indexOf(setting.store.views, Int32Array.from(scene.words), 0) : -1;
  if (!scene || index < 0) return alarm;
  machine.endChecks?.();
  try {
    const depth = levels.findLastIndex((first) => first <= index);
    const matches = ({ words, at }: Visit): boolean => isSameState(scene.words, 0, words, at, machine.width);
    const [hit] = (yield* findPaths(setting, levels, [{ depth, matches }])).hits;
    if (!hit) return alarm;
    const { states, transitions } = yield* tracer.replay(hit.path);
    const more = scene.binding === undefined ? [] : machine.stepper.successors(states.at(-1));
    const last = more.filter(({ binding }) => binding === scene.binding);
    const run = { states: [...states, ...last.map(({ state }) => state)], transitions: [...transitions, ...last] };
    return withTrace(setting, alarm, run);
  } catch (error) {
    if (error instanceof ModelError) return alarm;
    throw error;
  }
}

function withTrace({ visitor }: SearchContext, error: ModelError, run: Run): ModelError {
  error.trace = traceOf(visitor.machine.stepper, run);
  const labels = error.trace.steps.map(labelOf);
  if (labels.length > 12) labels.splice(6, labels.length - 12, `… ${labels.length - 12} more …`);
  error.message += labels.length === 0 ? "\n    in an initial state" : `\n    after ${labels.join(" → ")}`;
  return error;
}
