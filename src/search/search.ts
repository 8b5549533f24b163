import { counted } from "../base/text.ts";
import type { Instance } from "../model/configure.ts";
import { kindOf } from "../model/definition.ts";
import { ModelError, SpotCheckError } from "../model/model-error.ts";
import { watchChance } from "../model/purity/chance.ts";
import { isUnproven } from "../model/run/replay.ts";
import { isOutOfRoom } from "../model/schema/slots.ts";
import { mergedCases, type PropertyFinding, propertyReport, reportOf } from "../results/findings.ts";
import type { Progress, Report, StopReason } from "../results/reports.ts";
import { type Timings, timingsOf } from "../results/timings.ts";
import { BreadthFirstSearch, type SearchContext } from "./bfs/bfs.ts";
import { errorOf, traced } from "./bfs/failures.ts";
import { awaited, type Job, type Work } from "./bfs/jobs.ts";
import { brokenGoals, depthOf } from "./bfs/levels.ts";
import { Evidence } from "./bfs/safety.ts";
import { SearchThread } from "./bfs/thread.ts";
import { Tracer } from "./bfs/tracer.ts";
import { type Checklist, type Goal, needsEveryRenaming } from "./checklist.ts";
import { wordsFor } from "./expand/bits.ts";
import { judgeLiveness } from "./liveness/judge.ts";
import type { SearchConfig } from "./options.ts";
import type { VisitedArrays } from "./visited/arrays.ts";
import { VisitedSet } from "./visited/visited-set.ts";

/** What the surroundings give a search. */
export interface SearchHost {
  /** The most threads that may share it. */
  readonly threads: number;
  /** Bytes for states. */
  readonly budget: number;
  /** How much the JavaScript heap has grown, where that can be measured. */
  readonly heapBytes?: () => number;
  /** Told now and then how much of the budget is in use. */
  readonly onUse?: (bytes: number) => void;
  /** Asked now and then whether to stop. */
  readonly mustStop?: () => StopReason | undefined;
  /** Called as soon as the search has stopped early, while the store is still whole. */
  readonly onStop?: () => void;
  /** When the check began, by `performance.now()`, if that was before this search. */
  readonly started?: number;
}

/** Limits are looked at between rounds, so one lasts about this many milliseconds. */
const ROUND = 50;

/** One check of one model, from the first state to the report. It uses neither threads nor files itself. */
export class Search {
  readonly instance: Instance;
  readonly context: SearchContext;
  readonly bfs: BreadthFirstSearch;
  readonly started: number;
  private readonly host: SearchHost;
  private readonly tracer: Tracer;
  /** Each phase that it has begun, and when. */
  private readonly phases: [Progress["phase"], number][] = [["search", 0]];

  constructor(instance: Instance, config: SearchConfig, host: SearchHost) {
    this.started = host.started ?? performance.now();
    const place = { budget: host.budget, isShared: host.threads > 1, arrays: (): VisitedArrays => visited.arrays };
    const thread = new SearchThread(instance.definition, config, place);
    const { checklist } = thread;
    const visited: VisitedSet = new VisitedSet({
      width: thread.expander.width,
      exact: config.exact,
      nodeWords: checklist.livenessBits === 0 ? 0 : 2 + wordsFor(checklist.livenessBits),
      linkWords: thread.expander.records?.linkWords ?? 0,
      compressAt: config.tuning?.compressAt,
      threads: host.threads,
      budget: host.budget,
    });
    const mustStop = (): StopReason | undefined =>
      host.mustStop?.() ?? (this.milliseconds > config.maxTime ? "max-time" : undefined);
    const retained = (): number => {
      const bytes = thread.expander.retained?.(host.heapBytes?.()) ?? 0;
      host.onUse?.(host.budget - visited.spare + bytes);
      return bytes;
    };
    this.instance = instance;
    this.host = host;
    this.context = { checklist, config, visited, thread, threads: host.threads, retained, mustStop };
    this.bfs = new BreadthFirstSearch(this.context);
    this.tracer = new Tracer(this.context, () => this.milliseconds - config.maxTime);
  }

  get milliseconds(): number {
    return performance.now() - this.started;
  }

  get phase(): Progress["phase"] {
    return this.phases[this.phases.length - 1][0];
  }

  private set phase(phase: Progress["phase"]) {
    this.phases.push([phase, this.milliseconds]);
  }

  /** The callbacks are there only if the search `isTimed`. */
  timings(): Timings {
    const times: Record<string, number> = {};
    for (const [at, [phase, began]] of this.phases.entries()) {
      if (phase === "liveness" && this.context.checklist.livenessBits === 0) continue;
      if (at > 0) times[phase] = (times[phase] ?? 0) + (this.phases[at + 1]?.[1] ?? this.milliseconds) - began;
    }
    return timingsOf(this.bfs.tallies, times);
  }

  progress(threads = 1): Progress {
    const { firstDepths } = this.bfs.results;
    const { checklist, visited, thread } = this.context;
    const { runs } = thread.expander;
    return {
      phase: this.phase,
      states: visited.count,
      depth: Math.max(0, this.bfs.depth),
      milliseconds: this.milliseconds,
      threads,
      ...(runs !== undefined && { runs }),
      violations: brokenGoals(checklist, firstDepths).map((goal) => ({
        id: goal.property.id,
        steps: depthOf(goal, firstDepths),
      })),
      ...(this.tracer.progress && { trace: this.tracer.progress }),
    };
  }

  /** If it throws, the caller must ask `configAfter` whether to search again. */
  *run(): Work<Report> {
    const { context, bfs, tracer } = this;
    try {
      return yield* this.decide();
    } catch (error) {
      this.phase = "traces";
      if (isUnproven(error) && context.thread.symmetryCheck) yield* tracer.attempt(this.blameSymmetry());
      if (isUnproven(error)) context.thread.space.distrust();
      if (!(error instanceof SpotCheckError) || isOutOfRoom(error)) throw error;
      throw (yield* tracer.attempt(traced(context, bfs.results, tracer, error))) ?? error;
    }
  }

  /** A finding may not replay because the model is not symmetric in some state that no sample met. */
  private *blameSymmetry(): Work<void> {
    const { visited, thread, config } = this.context;
    const { width } = visited.arrays;
    for (let index = 0; config.exact && index < visited.count; index++) {
      const { words, base } = thread.inserter.read(visited.arrays, index, index + 1);
      thread.symmetryCheck?.examine(words.slice((index - base) * width, (index - base + 1) * width));
      if (index % 1024 === 0) yield;
    }
  }

  private *decide(): Work<Report> {
    const { context, instance, tracer } = this;
    const { expander } = context.thread;
    const { checklist } = context;
    const searched = yield* this.bfs.run();
    const { results } = this.bfs;
    this.phase = "traces";
    const { failure } = searched;
    if (failure) {
      const error = yield* tracer.attempt(errorOf(context, results, tracer, failure));
      throw error ?? new ModelError(failure.code, failure.message);
    }
    const order = expander.bindingOrder?.();
    const inOrder = <T>(items: readonly T[]): readonly T[] => order?.map((binding) => items[binding]) ?? items;
    context.thread.space.recheck();
    const unaudited = searched.isPartial ? undefined : yield* this.audit();
    const ending = { ...searched, stop: searched.stop ?? unaudited ?? (expander.cuts?.size ? "bound" : undefined) };
    if (ending.stop) this.host.onStop?.();
    const evidence = new Evidence();
    yield* tracer.attempt(evidence.gather(context, results, tracer, !ending.stop), ending.stop);

    this.phase = "liveness";
    const stop = ending.stop ?? tracer.stop;
    const liveness = stop ? { outcomes: undefined, stop } : yield* judgeLiveness(context, results, tracer);
    if (liveness.stop && !ending.stop) this.host.onStop?.();
    const outcomeOf = (goal: Goal): PropertyFinding => {
      const kind = kindOf(goal.property);
      if (kind === "liveness") return liveness.outcomes?.get(goal) ?? { verdict: "inconclusive" };
      const depth = depthOf(goal, results.firstDepths);
      if (depth < 0 && ending.stop) return { verdict: "inconclusive" };
      const verdict = (kind === "reachable") === depth >= 0 ? "holds" : "violated";
      const run = evidence.settling.get(goal);
      if (depth < 0 || run) return { verdict, run, idle: evidence.idle.get(goal) };
      return { verdict, explanation: `the check was stopped before its ${counted(depth, "step")} were traced` };
    };
    return reportOf({
      ...ending,
      instance,
      bindings: inOrder(expander.stepper.bindings),
      fired: inOrder(ending.fired).map((count) => count ?? 0),
      moved: inOrder(results.moved),
      properties: checklist.properties.map((property) => {
        const goals = checklist.goals.filter((goal) => goal.property.id === property.id);
        return mergedCases(goals.map((goal) => propertyReport(expander.stepper, goal.property, outcomeOf(goal))));
      }),
      symmetry: symmetryOf(checklist),
      stop: liveness.stop,
      fingerprinted: !context.config.exact || expander.records !== undefined,
      ...expander.survey?.(!liveness.stop),
    });
  }

  /** Gives the reason, if it was stopped before its end. */
  private *audit(): Work<StopReason | undefined> {
    const slices = this.context.thread.expander.stepper.audit?.();
    let stop: StopReason | undefined;
    if (slices) this.phase = "audit";
    while (slices && !stop && !(yield* awaited(slices.next())).done) stop = this.context.mustStop();
    this.phase = "traces";
    return stop;
  }

  /** Runs the whole check in this thread, if nothing in it is async. */
  runHere(): Report {
    const work = this.run();
    // Watching costs a microsecond to start, which a deep search would otherwise pay at each level.
    const stop = watchChance();
    try {
      let step = work.next([]);
      while (!step.done)
        step = work.next(step.value ? [this.context.thread.run(step.value as Job, performance.now() + ROUND)] : []);
      return step.value;
    } finally {
      stop();
    }
  }
}

function symmetryOf({ symmetries, usesSymmetry, properties }: Checklist): Report["symmetry"] {
  if (symmetries.length === 0) return undefined;
  return { values: symmetries, ...(!usesSymmetry && { unusedFor: properties.find(needsEveryRenaming)?.id }) };
}
