// Gives the error that ended a search a shortest trace to where it happened.

import { ModelError, type SpotCheckError } from "../../model/model-error.ts";
import { strayed, unproven, withTrace } from "../../model/run/replay.ts";
import type { SearchContext } from "./bfs.ts";
import type { RoundResult, Work } from "./jobs.ts";
import type { LevelResults } from "./levels.ts";
import { findPaths, type Visit } from "./paths.ts";
import type { Tracer } from "./tracer.ts";

/** A model's error in the last level, raised again from the first state that causes it. */
export function* errorOf(
  context: SearchContext,
  { levels }: LevelResults,
  tracer: Tracer,
  failure: NonNullable<RoundResult["failure"]>,
): Work<ModelError> {
  const matches = (visit: Visit): boolean => (failure.in === "predicate" ? !!visit.predicatesFailed : !!visit.error);
  const { hits, stray } = yield* findPaths(context, levels, [{ depth: levels.length - 2, matches }]);
  if (stray) return strayed(context.thread.expander.stepper, stray);
  if (hits[0]?.error)
    return withTrace(context.thread.expander.stepper, hits[0].error, yield* tracer.replay(hits[0].path));
  const message = `${failure.message}\nIt did not happen again, so there is no trace.`;
  return unproven(new ModelError("nondeterministic", message));
}

/** A failed spot check, with a trace if its state can be found again. A model that is at fault may well not allow that. */
export function* traced(
  context: SearchContext,
  { levels }: LevelResults,
  tracer: Tracer,
  spotCheck: SpotCheckError,
): Work<ModelError> {
  const { thread, visited } = context;
  const { expander, space } = thread;
  const { step } = spotCheck;
  if (!step) return spotCheck;
  space.endChecks();
  try {
    const index = thread.indexOf(visited.arrays, Int32Array.from(step.words), 0);
    if (index < 0) return spotCheck;
    const depth = levels.findLastIndex((first) => first <= index);
    const matches = ({ words, at }: Visit): boolean => thread.indexOf(visited.arrays, words, at) === index;
    const [hit] = (yield* findPaths(context, levels, [{ depth, matches }])).hits;
    if (!hit) return spotCheck;
    const { states, transitions } = yield* tracer.replay(hit.path);
    // The binding may be another thread's, or be that of a renamed state.
    const isKnown =
      step.binding !== undefined && step.binding < (expander.stepper.declared ?? Infinity) && !space.forms;
    const more = !isKnown ? [] : expander.stepper.successors(states.at(-1));
    const last = more.filter(({ binding }) => binding === step.binding);
    const run = { states: [...states, ...last.map(({ state }) => state)], transitions: [...transitions, ...last] };
    return withTrace(context.thread.expander.stepper, spotCheck, run);
  } catch (error) {
    if (error instanceof ModelError) return spotCheck;
    throw error;
  }
}
