import { kindOf } from "../../model/definition.ts";
import { breaks, whyFair } from "../../model/run/fairness.ts";
import { unrepeatable } from "../../model/run/replay.ts";
import type { PropertyFinding } from "../../results/findings.ts";
import type { StopReason } from "../../results/reports.ts";
import type { SearchContext } from "../bfs/bfs.ts";
import type { EdgeLabel } from "../bfs/edge-labels.ts";
import type { Work } from "../bfs/jobs.ts";
import type { LevelResults } from "../bfs/levels.ts";
import type { Tracer } from "../bfs/tracer.ts";
import type { Goal } from "../checklist.ts";
import { Batch } from "../expand/batch.ts";
import type { GraphArrays } from "../visited/arrays.ts";
import { PackedGraph } from "./graph.ts";
import { findLasso, LASSO_BYTES, type Lasso } from "./lasso.ts";
import { outcomesIn, withAnyOutcome } from "./outcomes.ts";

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
  if (context.checklist.livenessBits === 0) return { outcomes };
  const labels = context.thread.labels.all();
  const graph = graphOf(context, levels, labels);
  const cyclic = graph.mayHaveCycle();
  if (graph.size * LASSO_BYTES[cyclic ? "cyclic" : "acyclic"] > context.visited.spare - context.retained()) {
    return { outcomes, stop: "max-memory" };
  }
  let stop: StopReason | undefined;
  function* search(within: PackedGraph, goal: Goal): Work<Lasso | undefined> {
    for (const work = findLasso(within, cyclic, goal); !stop; stop = context.mustStop()) {
      const step = work.next([]);
      if (step.done) return step.value;
      yield;
    }
    return undefined;
  }
  let outcomeSets: number[][] | undefined;
  /** A set of outcomes without whose separate fairness a goal would fail, found by halving. */
  function* forcedFor(goal: Goal): Work<string[] | undefined> {
    outcomeSets ??= outcomesIn(graph, labels);
    const sets = outcomeSets;
    const fails = (count: number): Work<Lasso | undefined> =>
      search(graph.relabelled(withAnyOutcome(labels, sets.slice(0, count))), goal);
    if (sets.length === 0 || !(yield* fails(sets.length))) return undefined;
    let [holding, failing] = [0, sets.length];
    while (failing - holding > 1) {
      const middle = (holding + failing) >> 1;
      if (yield* fails(middle)) failing = middle;
      else holding = middle;
    }
    return sets[holding].map((label) => labels[label].text);
  }

  for (const goal of context.checklist.goals) {
    if (kindOf(goal.property) !== "liveness") continue;
    const lasso = yield* search(graph, goal);
    const forced = lasso ? undefined : yield* forcedFor(goal);
    if (stop) return { outcomes, stop };
    const vacuous = goal.premiseBit >= 0 && firstDepths.everTrue[goal.premiseBit] < 0;
    const holds: PropertyFinding = { verdict: "holds", vacuous, forced };
    const outcome = lasso ? yield* tracer.attempt(confirmed(context, tracer, goal, lasso)) : holds;
    if (outcome === undefined) return { outcomes, stop: tracer.stop };
    outcomes.set(goal, outcome);
  }
  return { outcomes };
}

function graphOf(
  { visited: { arrays }, thread }: SearchContext,
  levels: readonly number[],
  labels: readonly EdgeLabel[],
): PackedGraph {
  const { expander } = thread;
  const batch = new Batch(expander.width);
  expander.initial(batch);
  const initial = Array.from({ length: batch.count }, (_, i) =>
    thread.indexOf(arrays, batch.words, i * expander.width),
  );
  return new PackedGraph(arrays.graph as GraphArrays, levels, initial, labels);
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
