import { checkOptions, checkSignal, checkSwitches, durationOption, wholeNumber } from "../../base/options.ts";
import { seeded } from "../../base/random.ts";
import { CHOICES, CHOOSING, type Configuration, configure } from "../../model/configure.ts";
import { kindOf, type Property } from "../../model/definition.ts";
import type { Checkable, ModelTypes } from "../../model/family.ts";
import { ModelError } from "../../model/model-error.ts";
import { settlesAt } from "../../model/run/properties.ts";
import { withTrace } from "../../model/run/replay.ts";
import { coverageOf, headerOf, mergedCases, type PropertyFinding, propertyReport } from "../../results/findings.ts";
import type { SimulationReport } from "../../results/reports.ts";
import { underStrict, warningsFor } from "../../results/warnings.ts";
import { awaited, onceReady, type Work } from "../../search/bfs/jobs.ts";
import { checklistFor } from "../../search/checklist.ts";
import type { SearchOptions } from "../../search/options.ts";
import { WalkCoverage } from "./coverage.ts";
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
const WALKS_PER_STEPPER = 500;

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
  const checklist = checklistFor(instance.definition, options);
  const properties = checklist.goals.map(({ property }) => property);
  const { dynamics } = instance.definition;
  let stepper = dynamics.stepper();
  const coverage = new WalkCoverage(instance.definition, stepper, properties);
  const counts = { walks: 0, steps: 0, depth: 0 };
  /** For each property, the shortest counterexample or witness so far. */
  const found = new Map<Property, PropertyFinding>();
  const shortest = (property: Property): number => found.get(property)?.run?.transitions.length ?? Infinity;
  const isViolated = (): boolean => [...found.values()].some(({ verdict }) => verdict === "violated");

  /** Yields after each state, where the caller may stop. */
  function* take(walk: Walk): Work<void> {
    let open = properties.filter((property) => kindOf(property) !== "liveness");
    for (;;) {
      const settled = yield* onceReady(() =>
        open.filter((property) => settlesAt(stepper, property, walk, walk.transitions.length)),
      );
      for (const property of settled) {
        if (walk.transitions.length >= shortest(property)) continue;
        const verdict = property.form === "reachable" ? "inconclusive" : "violated";
        found.set(property, { verdict, run: yield* onceReady(() => walk.settlingRun(property)) });
      }
      if (settled.length > 0) open = open.filter((property) => !settled.includes(property));
      coverage.noteState(walk.states.at(-1));
      yield;
      if (walk.transitions.length >= maxDepth || !(yield* onceReady(() => walk.step()))) break;
      coverage.noteStep(walk);
      counts.steps++;
      counts.depth = Math.max(counts.depth, walk.transitions.length);
    }
    for (const property of properties) {
      const outcome = yield* onceReady(() => walk.lasso(property, shortest(property)));
      if (outcome) found.set(property, outcome);
    }
  }

  function* takeAll(): Work<void> {
    const random = seeded(seed);
    while (counts.walks < walks && !(bail && isViolated())) {
      // Each walk has its own generator, so that the walks do not depend on which properties are checked.
      const ownRandom = seeded(random(LARGEST_SEED));
      // A scenario's stepper keeps all that it has run, so it is replaced before that fills the heap.
      if (dynamics.isAsync && counts.walks % WALKS_PER_STEPPER === WALKS_PER_STEPPER - 1) {
        yield* audit();
        yield* awaited(Promise.resolve(stepper.close?.()));
        stepper = dynamics.stepper();
      }
      const walk = yield* onceReady(() => new Walk(stepper, ownRandom));
      counts.walks++;
      try {
        yield* take(walk);
      } catch (error) {
        throw error instanceof ModelError ? withTrace(stepper, error, walk) : error;
      }
    }
    yield* audit();
  }

  function* audit(): Work<void> {
    const slices = stepper.audit?.();
    while (slices && !(yield* awaited(slices.next())).done);
  }

  let pause = performance.now() + SLICE;
  try {
    for (const waiting of takeAll() as Generator<Promise<void> | undefined>) {
      if (waiting) await waiting;
      if (signal?.aborted || performance.now() > deadline) break;
      if (performance.now() <= pause) continue;
      await new Promise((resume) => setTimeout(resume));
      pause = performance.now() + SLICE;
    }
  } finally {
    await stepper.close?.();
  }

  const verdict = isViolated() ? "violated" : "inconclusive";
  const cases = properties.map((each) => propertyReport(stepper, each, found.get(each) ?? coverage.outcomeOf(each)));
  const reports = checklist.properties.map(({ id }) => mergedCases(cases.filter((each) => each.id === id)));
  const { actions } = coverage;
  const warnings = warningsFor({ properties: reports, actions, leftOut: instance.leftOut, scope: "in these walks" });
  const findings = { ...counts, properties: reports, coverage: coverageOf(actions), warnings };
  return underStrict({ ...headerOf("simulation", instance), verdict, complete: false, seed, ...findings }, strict);
}
