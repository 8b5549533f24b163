import { watchChance } from "../model/purity/chance.ts";
import type { Instance } from "../model/configure.ts";
import { kindOf } from "../model/definition.ts";
import { SpotCheckError, ModelError } from "../model/model-error.ts";
import type { Progress, Report, StopReason } from "../results/reports.ts";
import { counted } from "../base/text.ts";
import { errorOf, traced } from "./bfs/failures.ts";
import { type PropertyFinding, propertyReport, reportOf } from "../results/findings.ts";
import { BreadthFirstSearch, type SearchContext } from "./bfs/bfs.ts";
import { judgeLiveness } from "./liveness/judge.ts";
import { expanderFor } from "./bfs/choose.ts";
import { wordsFor } from "./expand/expander.ts";
import type { Limits, SearchOptions } from "./options.ts";
import { brokenGoals, depthOf, type Goal, type Checklist, checklistFor } from "./checklist.ts";
import { isUnproven } from "../model/run/replay.ts";
import { Evidence } from "./bfs/safety.ts";
import { VisitedSet } from "./visited/visited-set.ts";
import { Tracer } from "./bfs/tracer.ts";
import { SearchThread } from "./bfs/thread.ts";
import type { Work } from "./bfs/jobs.ts";

/** What the surroundings give a search. */
export interface Host {
  /** The most threads that may share it. */
  readonly threads: number;
  /** Bytes for states. */
  readonly budget: number;
  /** How much the JavaScript heap has grown, where that can be measured. */
  readonly heapBytes?: () => number;
  /** Asked now and then whether to stop. */
  readonly mustStop?: () => StopReason | undefined;
  /** Called as soon as the search has stopped early, while the store is still whole. */
  readonly onStop?: () => void;
  /** When the check began, by `performance.now()`, if that was before this search. */
  readonly started?: number;
}

/** One thread's visitor for a model. Every thread builds its own, in the same way. */
export function threadFor(instance: Instance, plan: Checklist, options: SearchOptions): SearchThread {
  const machine = expanderFor(instance.definition, plan.predicates, options);
  return new SearchThread(machine, options.store !== "fingerprint", plan);
}

/** One check of one model, from the first state to the report. It uses neither threads nor files itself. */
export class Exploration {
  readonly instance: Instance;
  readonly setting: SearchContext;
  readonly search: BreadthFirstSearch;
  phase: Progress["phase"] = "search";
  readonly started: number;
  private readonly host: Host;
  private readonly tracer: Tracer;

  constructor(instance: Instance, options: SearchOptions, limits: Limits, host: Host) {
    this.started = host.started ?? performance.now();
    const plan = checklistFor(instance.definition, options);
    const visitor = threadFor(instance, plan, options);
    const store = new VisitedSet({
      width: visitor.machine.width,
      exact: limits.exact,
      nodeWords: plan.livenessBits === 0 ? 0 : 2 + wordsFor(plan.livenessBits),
      shared: host.threads > 1,
      budget: host.budget,
    });
    const mustStop = (): StopReason | undefined =>
      host.mustStop?.() ?? (this.milliseconds > limits.milliseconds ? "max-time" : undefined);
    const retained = (): number => visitor.machine.retained?.(host.heapBytes?.()) ?? 0;
    this.instance = instance;
    this.host = host;
    this.setting = { plan, limits, store, visitor, threads: host.threads, retained, mustStop };
    this.search = new BreadthFirstSearch(this.setting);
    this.tracer = new Tracer(this.setting, () => this.milliseconds - limits.milliseconds);
  }

  get milliseconds(): number {
    return performance.now() - this.started;
  }

  progress(threads = 1): Progress {
    const { sightings } = this.search.ledger;
    const { plan, store } = this.setting;
    return {
      phase: this.phase,
      states: store.count,
      depth: Math.max(0, this.search.depth),
      milliseconds: this.milliseconds,
      threads,
      violations: brokenGoals(plan, sightings).map((goal) => ({
        id: goal.property.id,
        steps: depthOf(goal, sightings),
      })),
      ...(this.tracer.progress && { trace: this.tracer.progress }),
    };
  }

  /** If it throws an error for which `isCacheMismatch` is true, the caller must search again without the cache. */
  *run(): Work<Report> {
    const { setting, search, tracer } = this;
    try {
      return yield* this.decide();
    } catch (error) {
      this.phase = "traces";
      if (isUnproven(error)) setting.visitor.machine.distrust?.();
      if (!(error instanceof SpotCheckError)) throw error;
      throw (yield* tracer.attempt(traced(setting, search.ledger, tracer, error))) ?? error;
    }
  }

  private *decide(): Work<Report> {
    const { setting, instance, tracer } = this;
    const { machine } = setting.visitor;
    const ending = yield* this.search.run();
    const { ledger } = this.search;
    this.phase = "traces";
    const { failure } = ending;
    if (failure) {
      const error = yield* tracer.attempt(errorOf(setting, ledger, tracer, failure));
      throw error ?? new ModelError(failure.code, failure.message);
    }
    machine.recheck();
    if (ending.stop) this.host.onStop?.();
    const evidence = new Evidence();
    yield* tracer.attempt(evidence.gather(setting, ledger, tracer, !ending.stop), ending.stop);

    this.phase = "liveness";
    const stop = ending.stop ?? tracer.stop;
    const liveness = stop ? { outcomes: undefined, stop } : yield* judgeLiveness(setting, ledger, tracer);
    if (liveness.stop && !ending.stop) this.host.onStop?.();
    const outcomeOf = (goal: Goal): PropertyFinding => {
      const kind = kindOf(goal.property);
      if (kind === "liveness") return liveness.outcomes?.get(goal) ?? { verdict: "inconclusive" };
      const depth = depthOf(goal, ledger.sightings);
      if (depth < 0 && ending.stop) return { verdict: "inconclusive" };
      const verdict = (kind === "reachable") === depth >= 0 ? "holds" : "violated";
      const run = evidence.settling.get(goal);
      if (depth < 0 || run) return { verdict, run, idle: evidence.idle.get(goal) };
      return { verdict, explanation: `the check was stopped before its ${counted(depth, "step")} were traced` };
    };
    return reportOf({
      ...ending,
      instance,
      bindings: machine.stepper.bindings,
      moved: ledger.moved,
      properties: setting.plan.goals.map((goal) => propertyReport(machine.stepper, goal.property, outcomeOf(goal))),
      stop: liveness.stop,
      fingerprinted: !setting.limits.exact || instance.definition.dynamics.kind !== "schema",
    });
  }

  /** Runs the whole check in this thread. `onPause` is called about every `slice` milliseconds. */
  runHere(onPause?: () => void, slice = 50): Report {
    const work = this.run();
    let deadline = performance.now() + slice;
    // Watching costs a microsecond to start, which a deep search would otherwise pay at each level.
    const stop = watchChance();
    try {
      for (let step = work.next([]); ; ) {
        if (step.done) return step.value;
        step = work.next(step.value ? [this.setting.visitor.run(step.value, deadline)] : []);
        if (performance.now() <= deadline) continue;
        onPause?.();
        deadline = performance.now() + slice;
      }
    } finally {
      stop();
    }
  }
}
