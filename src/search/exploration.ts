import type { Instance } from "../model/configure.ts";
import { kindOf } from "../model/definition.ts";
import type { Progress, Report, StopReason } from "../report/report.ts";
import { type Outcome, propertyReport, reportOf } from "./findings.ts";
import { LevelSearch, type Setting } from "./levels.ts";
import { judgeLiveness } from "./liveness/judge.ts";
import { machineFor } from "./machine/choose.ts";
import { wordsFor } from "./machine/machine.ts";
import type { Limits, SearchOptions } from "./options.ts";
import { brokenGoals, depthOf, type Goal, type Plan, planFor } from "./plan.ts";
import { errorOf, settlingRuns } from "./safety.ts";
import { Store } from "./store/store.ts";
import { Visitor } from "./visitor.ts";
import type { Work } from "./work.ts";

/** What the surroundings give a search. */
export interface Host {
  /** The most threads that may share it. */
  readonly threads: number;
  /** Bytes for states. */
  readonly budget: number;
  /** Asked now and then whether to stop. */
  readonly mustStop?: () => StopReason | undefined;
  /** Called as soon as the search has stopped early, while the store is still whole. */
  readonly onStop?: () => void;
}

/** One thread's visitor for a model. Every thread builds its own, in the same way. */
export function visitorFor(instance: Instance, plan: Plan, options: SearchOptions): Visitor {
  const machine = machineFor(instance.definition, plan.predicates, options.tuning);
  return new Visitor(machine, options.store !== "fingerprint", wordsFor(plan.predicates.length));
}

/** One check of one model, from the first state to the report. It uses neither threads nor files itself. */
export class Exploration {
  readonly instance: Instance;
  readonly setting: Setting;
  readonly search: LevelSearch;
  phase: Progress["phase"] = "search";
  private readonly host: Host;
  private readonly started = performance.now();

  constructor(instance: Instance, options: SearchOptions, limits: Limits, host: Host) {
    const plan = planFor(instance.definition, options);
    const visitor = visitorFor(instance, plan, options);
    const store = new Store({
      width: visitor.machine.width,
      exact: limits.exact,
      nodeWords: plan.livenessBits === 0 ? 0 : 2 + wordsFor(plan.livenessBits),
      shared: host.threads > 1,
      budget: host.budget,
    });
    const mustStop = (): StopReason | undefined =>
      host.mustStop?.() ?? (this.milliseconds > limits.milliseconds ? "max-time" : undefined);
    this.instance = instance;
    this.host = host;
    this.setting = { plan, limits, store, visitor, threads: host.threads, mustStop };
    this.search = new LevelSearch(this.setting);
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
    };
  }

  *run(): Work<Report> {
    const { setting, instance } = this;
    const { stepper } = setting.visitor.machine;
    const ending = yield* this.search.run();
    const { ledger } = this.search;
    this.phase = "traces";
    if (ending.failure) throw yield* errorOf(setting, ledger, ending);
    if (ending.stop) this.host.onStop?.();
    const runs = yield* settlingRuns(setting, ledger);

    this.phase = "liveness";
    const liveness = ending.stop ? { outcomes: undefined, stop: ending.stop } : yield* judgeLiveness(setting, ledger);
    if (liveness.stop && !ending.stop) this.host.onStop?.();
    const outcomeOf = (goal: Goal): Outcome => {
      const kind = kindOf(goal.property);
      const run = runs.get(goal);
      if (kind === "liveness") return liveness.outcomes?.get(goal) ?? { verdict: "inconclusive" };
      if (!run && ending.stop) return { verdict: "inconclusive" };
      return { verdict: (kind === "reachable") === (run !== undefined) ? "holds" : "violated", run };
    };
    return reportOf({
      ...ending,
      instance,
      bindings: stepper.bindings,
      properties: setting.plan.goals.map((goal) => propertyReport(stepper, goal.property, outcomeOf(goal))),
      stop: liveness.stop,
      fingerprinted: !setting.limits.exact || instance.definition.dynamics.kind !== "schema",
    });
  }

  /** Runs the whole check in this thread. `onPause` is called about every `slice` milliseconds. */
  runHere(onPause?: () => void, slice = 50): Report {
    const work = this.run();
    let deadline = performance.now() + slice;
    for (let step = work.next([]); ; ) {
      if (step.done) return step.value;
      step = work.next(step.value ? [this.setting.visitor.run(step.value, deadline)] : []);
      if (performance.now() <= deadline) continue;
      onPause?.();
      deadline = performance.now() + slice;
    }
  }
}
