import { kindOf } from "../../model/definition.ts";
import { breaks, whyFair } from "../../model/run/fairness.ts";
import { unrepeatable } from "../../model/run/replay.ts";
import type { PropertyFinding } from "../../results/findings.ts";
import type { StopReason } from "../../results/reports.ts";
import type { SearchContext } from "../bfs/bfs.ts";
import type { Work } from "../bfs/jobs.ts";
import type { LevelResults } from "../bfs/levels.ts";
import type { Tracer } from "../bfs/tracer.ts";
import type { Goal } from "../checklist.ts";
import { Batch } from "../expand/batch.ts";
import { PackedGraph } from "./graph.ts";
import { findLasso, LASSO_BYTES, type Lasso } from "./lasso.ts";

interface Judgement {
  /** Missing for a property that there was no time or memory to decide. */
  readonly outcomes: Map<Goal, PropertyFinding>;
  readonly stop?: StopReason;
}

/** Decides the liveness properties, after a complete search. */
export function* judgeLiveness(
  context: SearchContext,
  { levels, firstDepths }: LevelResults,
  tracer: Tracer,
): Work<Judgement> {
  const outcomes = new Map<Goal, PropertyFinding>();
  const graph = graphOf(context, levels);
  if (graph === undefined) return { outcomes };
  const cyclic = graph.mayHaveCycle();
  if (graph.size * LASSO_BYTES[cyclic ? "cyclic" : "acyclic"] > context.visited.spare - context.retained()) {
    return { outcomes, stop: "max-memory" };
  }
  for (const goal of context.checklist.goals) {
    if (kindOf(goal.property) !== "liveness") continue;
    const work = findLasso(graph, cyclic, goal);
    let step = work.next([]);
    for (; !step.done; step = work.next([])) {
      yield;
      const stop = context.mustStop();
      if (stop) return { outcomes, stop };
    }
    const vacuous = goal.premiseBit >= 0 && firstDepths.everTrue[goal.premiseBit] < 0;
    const holds: PropertyFinding = { verdict: "holds", vacuous };
    const outcome = step.value ? yield* tracer.attempt(confirmed(context, tracer, goal, step.value)) : holds;
    if (outcome === undefined) return { outcomes, stop: tracer.stop };
    outcomes.set(goal, outcome);
  }
  return { outcomes };
}

function graphOf({ visited: { arrays }, thread }: SearchContext, levels: readonly number[]): PackedGraph | undefined {
  const { expander, inserter } = thread;
  if (arrays.graph === undefined) return undefined;
  const batch = new Batch(expander.width);
  expander.initial(batch);
  const initial = Array.from({ length: batch.count }, (_, i) =>
    inserter.indexOf(arrays, batch.words, i * expander.width),
  );
  return new PackedGraph(arrays.graph, levels, initial, expander.stepper.bindings);
}

function* confirmed(
  { thread, checklist }: SearchContext,
  tracer: Tracer,
  { property }: Goal,
  { path, loop }: Lasso,
): Work<PropertyFinding> {
  const { stepper } = thread.expander;
  const run = yield* tracer.replay(path);
  const fairness = breaks(stepper, property, run, loop) ? whyFair(stepper, run, loop) : undefined;
  if (fairness === undefined) throw unrepeatable(stepper, checklist.predicates, run.states);
  return { verdict: "violated", run, loop, fairness };
}
