import { checkOptions, checkSignal, checkSwitches, durationOption, wholeNumber } from "../../base/options.ts";
import { CHOICES, CHOOSING, type Configuration, configure, type Instance } from "../../model/configure.ts";
import { kindOf, type Property, type Stepper } from "../../model/definition.ts";
import type { Checkable, ModelTypes } from "../../model/family.ts";
import { ModelError } from "../../model/model-error.ts";
import { settles } from "../../model/run/properties.ts";
import { withTrace } from "../../model/run/replay.ts";
import { coverageOf, headerOf, type PropertyFinding, propertyReport } from "../../results/findings.ts";
import type { SimulationReport } from "../../results/reports.ts";
import { underStrict, warningsFor } from "../../results/warnings.ts";
import { checklistFor } from "../../search/checklist.ts";
import type { SearchOptions } from "../../search/options.ts";
import { WalkCoverage } from "./coverage.ts";
import { type Random, seeded } from "./random.ts";
import { Walk } from "./walk.ts";

export interface SimulateOptions<T extends ModelTypes = ModelTypes>
  extends Configuration<T>,
    Pick<SearchOptions<T>, "properties" | "liveness" | "maxTime" | "strict"> {
  /** The same seed gives the same walks. By default a random one, which the report gives. */
  readonly seed?: number;
  /** By default 1,000, or with `maxTime` as many as fit. */
  readonly walks?: number;
  /** The most steps in one walk. By default 100. */
  readonly maxDepth?: number;
  /** Stop after the first walk with a violation. */
  readonly bail?: boolean;
  /** Aborting it ends the walks, with a report of what is known. */
  readonly signal?: AbortSignal;
}

export const LARGEST_SEED = 2 ** 32 - 1;
export const LONGEST_WALK = 1_000_000;
const OPTIONS = [...CHOICES, ..."properties liveness maxTime seed walks maxDepth bail signal strict".split(" ")];
/** Milliseconds between turns of the event loop, in which a signal can arrive. */
const SLICE = 50;

export async function takeWalks(subject: Checkable, options: SimulateOptions = {}): Promise<SimulationReport> {
  checkOptions(options, { ...CHOOSING, owner: "simulate", known: OPTIONS });
  const { maxTime, bail, liveness, signal, strict } = options;
  checkSignal(signal);
  checkSwitches({ bail, liveness, strict });
  const deadline = performance.now() + durationOption("maxTime", maxTime);
  const seed = wholeNumber("seed", options.seed ?? Math.floor(Math.random() * LARGEST_SEED), 0, LARGEST_SEED);
  const most = Number.MAX_SAFE_INTEGER;
  const walks = wholeNumber("walks", options.walks ?? (Number.isFinite(deadline) ? most : 1000), 1);
  const maxDepth = wholeNumber("maxDepth", options.maxDepth ?? 100, 0, LONGEST_WALK);

  const instance = configure(subject, options);
  const properties = checklistFor(instance.definition, options).goals.map(({ property }) => property);
  const simulation = new Simulation(instance, properties, seeded(seed));
  let pause = performance.now() + SLICE;
  for (const _ of simulation.run(walks, maxDepth, bail === true)) {
    if (signal?.aborted || performance.now() > deadline) break;
    if (performance.now() <= pause) continue;
    await new Promise((resume) => setTimeout(resume));
    pause = performance.now() + SLICE;
  }
  return underStrict(simulation.report(seed), strict);
}

class Simulation {
  private readonly instance: Instance;
  private readonly properties: readonly Property[];
  private readonly random: Random;
  private readonly stepper: Stepper;
  /** For each property, the shortest counterexample or witness so far. */
  private readonly found = new Map<Property, PropertyFinding>();
  private readonly hollows: WalkCoverage;
  private readonly counts = { walks: 0, steps: 0, depth: 0 };

  constructor(instance: Instance, properties: readonly Property[], random: Random) {
    this.instance = instance;
    this.properties = properties;
    this.random = random;
    this.stepper = instance.definition.dynamics.stepper();
    this.hollows = new WalkCoverage(instance.definition, this.stepper, properties);
  }

  /** Yields after each state, where the caller may stop. */
  *run(walks: number, maxDepth: number, bail: boolean): Generator<void> {
    while (this.counts.walks < walks && !(bail && this.isViolated())) {
      // Each walk has its own generator, so that the walks do not depend on which properties are checked.
      const walk = new Walk(this.stepper, seeded(this.random(LARGEST_SEED)));
      this.counts.walks++;
      try {
        yield* this.take(walk, maxDepth);
      } catch (error) {
        throw error instanceof ModelError ? withTrace(this.stepper, error, walk) : error;
      }
    }
  }

  report(seed: number): SimulationReport {
    const { leftOut } = this.instance;
    const verdict = this.isViolated() ? "violated" : "inconclusive";
    const properties = this.properties.map((property) =>
      propertyReport(this.stepper, property, this.found.get(property) ?? this.hollows.outcomeOf(property)),
    );
    const { actions } = this.hollows;
    const warnings = warningsFor({ properties, actions, leftOut, scope: "in these walks" });
    const findings = { properties, coverage: coverageOf(actions), warnings };
    return { ...headerOf("simulation", this.instance), verdict, complete: false, seed, ...this.counts, ...findings };
  }

  private *take(walk: Walk, maxDepth: number): Generator<void> {
    let open = this.properties.filter((property) => kindOf(property) !== "liveness");
    for (;;) {
      const settled = open.filter((property) => settles(this.stepper, property, walk.states.at(-1)));
      for (const property of settled) this.keep(property, walk);
      if (settled.length > 0) open = open.filter((property) => !settled.includes(property));
      this.hollows.noteState(walk.states.at(-1));
      yield;
      const step = walk.transitions.length < maxDepth && walk.step();
      if (!step) break;
      this.hollows.noteStep(walk);
      this.counts.steps++;
      this.counts.depth = Math.max(this.counts.depth, walk.transitions.length);
    }
    for (const property of this.properties) {
      const outcome = walk.lasso(property, this.shortest(property));
      if (outcome) this.found.set(property, outcome);
    }
  }

  private keep(property: Property, walk: Walk): void {
    if (walk.transitions.length >= this.shortest(property)) return;
    const verdict = property.form === "reachable" ? "inconclusive" : "violated";
    this.found.set(property, { verdict, run: walk.settlingRun(property) });
  }

  private shortest(property: Property): number {
    return this.found.get(property)?.run?.transitions.length ?? Number.POSITIVE_INFINITY;
  }

  private isViolated(): boolean {
    return [...this.found.values()].some(({ verdict }) => verdict === "violated");
  }
}
