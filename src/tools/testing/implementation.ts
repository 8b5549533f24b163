// Model-based testing: drives real code along every transition of its model, and compares the two after each step.
import { RmcError } from "../../base/errors.ts";
import { CHOICES, CHOOSING, type Configuration, configure, type Instance } from "../../model/configure.ts";
import type { Stepper } from "../../model/definition.ts";
import type { Checkable, ModelTypes, Params } from "../../model/family.ts";
import { labelOf } from "../../base/show.ts";
import { stepperFor } from "../../model/stepper.ts";
import type { Trace } from "../../model/trace.ts";
import { checkOptions, checkSignal } from "../../base/options.ts";
import type { Verdict } from "../../results/reports.ts";
import { underStrict, warningsFor } from "../../results/warnings.ts";
import { activityOf } from "../../results/findings.ts";
import { limitsOf, type SearchOptions, wholeNumber } from "../../search/options.ts";
import { traceOf } from "../../model/run/replay.ts";
import { type Route, type StateGraph, stateGraph } from "../../model/run/state-graph.ts";
import { coveringRoutes } from "./cover.ts";
import { attemptWith, checkDriver, type Driver, type Failure, type Hang } from "./driver.ts";
import { Deadline, Stopped } from "./deadline.ts";
import { type TryRoute, shorten } from "./shorten.ts";

export interface ImplementationOptions<T extends ModelTypes = ModelTypes>
  extends Configuration<T>,
    Pick<SearchOptions<T>, "maxTime" | "strict"> {
  /** A larger model is tested only near its start, and cannot pass. By default 100,000. */
  readonly maxStates?: number;
  /** The most traces to run in search of a shorter divergence. By default 2,000. */
  readonly shrinkRuns?: number;
  /** Aborting it ends the test, with a report of what is known. */
  readonly signal?: AbortSignal;
}

export interface Divergence<S = unknown> {
  /** The model's run. The implementation agreed with it until the last state. */
  readonly trace: Trace<S>;
  readonly reason: string;
  /** Whether every shorter trace was tried. */
  readonly shortest: boolean;
  /** Whether it happened again when the trace was run once more. Missing if a limit came first. */
  readonly repeatable?: boolean;
}

export interface ImplementationReport<S = unknown> {
  readonly schema: 1;
  readonly model: string;
  readonly params: Params;
  readonly faults: readonly string[];
  /** `holds` if the implementation agreed with the model on every transition. */
  readonly verdict: Verdict;
  readonly states: number;
  readonly transitions: number;
  /** The covering traces that were run, and the steps in them. */
  readonly traces: number;
  readonly steps: number;
  readonly divergence?: Divergence<S>;
  readonly stoppedBy?: Stopped["reason"];
  /** The call to the driver that had not returned when the test was stopped, and the model's run up to it. */
  readonly pending?: { readonly call: string; readonly trace: Trace<S> };
  readonly warnings: readonly string[];
}

type Findings = Omit<ImplementationReport, "schema" | "model" | "params" | "faults" | "verdict">;
/** Filled in as the test goes on, so that it is right wherever a limit ends it. */
type Draft = { -readonly [K in keyof Findings]: Findings[K] };

const OPTIONS = [...CHOICES, "maxStates", "shrinkRuns", "maxTime", "signal", "strict"];
const MOST_STATES = 5_000_000;

export async function driveImplementation(
  subject: Checkable,
  driver: Driver,
  options: ImplementationOptions = {},
): Promise<ImplementationReport> {
  checkOptions(options, { ...CHOOSING, owner: "checkImplementation", known: OPTIONS });
  checkDriver(driver);
  const { maxTime, signal, strict } = options;
  checkSignal(signal);
  const { milliseconds } = limitsOf({ maxTime, strict });
  const maxStates = wholeNumber("maxStates", options.maxStates ?? 100_000, 1, MOST_STATES);
  const shrinkRuns = wholeNumber("shrinkRuns", options.shrinkRuns ?? 2000, 0, Number.MAX_SAFE_INTEGER);

  const instance = configure(subject, options);
  const stepper = stepperFor(instance.definition);
  const draft: Draft = { states: 0, transitions: 0, traces: 0, steps: 0, warnings: [] };
  const patience = new Deadline(milliseconds, signal);
  let isComplete = false;
  try {
    const graph = stateGraph(stepper, maxStates, () => patience.check());
    refuseAmbiguity(graph);
    draft.states = graph.states.length;
    draft.transitions = graph.edges.reduce((sum, out) => sum + out.length, 0);
    draft.warnings = warningsOf(instance, stepper, graph);
    const inPart = instance.definition.dynamics.kind === "schema" && !driver.expected;
    const traceTo = (route: Route): Trace => traceAlong(stepper, graph, route);
    const onHang = ({ call, route }: Hang): void => {
      draft.pending = { call, trace: traceTo(route) };
    };
    await cover(graph, attemptWith(driver, { graph, inPart, patience, onHang }), { draft, shrinkRuns, traceTo });
    isComplete = graph.complete;
  } catch (thrown) {
    if (!(thrown instanceof Stopped)) throw thrown;
    draft.stoppedBy = thrown.reason;
  } finally {
    patience.close();
  }
  const { name: model, params, faults } = instance;
  const verdict = draft.divergence ? "violated" : isComplete ? "holds" : "inconclusive";
  return underStrict({ schema: 1, model, params, faults, verdict, ...draft }, strict);
}

/** Takes every transition, or stops at the first divergence and shortens it. */
async function cover(
  graph: StateGraph,
  attempt: TryRoute<Failure>,
  { draft, shrinkRuns, traceTo }: { draft: Draft; shrinkRuns: number; traceTo: (route: Route) => Trace },
): Promise<void> {
  const keep = ({ route, reason }: Failure, shortest: boolean): Divergence => {
    draft.divergence = { trace: traceTo(route), reason, shortest };
    return draft.divergence;
  };
  for (const route of coveringRoutes(graph)) {
    const first = await attempt(route);
    draft.traces++;
    draft.steps += (first?.route ?? route).edges.length;
    if (!first) continue;
    keep(first, false);
    const { failure, shortest } = await shorten(graph, first, attempt, shrinkRuns);
    const divergence = keep(failure, shortest);
    const repeatable = (await attempt(failure.route))?.route.edges.length === failure.route.edges.length;
    draft.divergence = { ...divergence, repeatable };
    return;
  }
}

/** An action that never fires in the model is never tried on the implementation. */
function warningsOf(instance: Instance, { bindings }: Stepper, { edges, complete }: StateGraph): string[] {
  const [fired, moved] = [bindings.map(() => 0), bindings.map(() => 0)];
  for (const { binding, from, to } of edges.flat()) {
    fired[binding]++;
    if (from !== to) moved[binding]++;
  }
  const actions = complete ? activityOf({ instance, bindings, fired, moved }) : new Map();
  return warningsFor({ actions, leftOut: instance.leftOut });
}

/** Only a system can give two outcomes one label, and then `apply` could not know which is meant. */
function refuseAmbiguity({ edges }: StateGraph): void {
  for (const out of edges) {
    const targets = new Map(out.map(({ binding, to }) => [binding, to]));
    const twin = out.find(({ binding, to }) => targets.get(binding) !== to);
    if (!twin) continue;
    const problem = `The action "${labelOf(twin)}" leads from one state to two, so a driver cannot tell which is meant.`;
    throw new RmcError("ambiguous-action", `${problem} Give each outcome its own label.`);
  }
}

function traceAlong(stepper: Stepper, { states }: StateGraph, { start, edges }: Route): Trace {
  const transitions = edges.map(({ binding, action, args, to }) => ({ binding, action, args, state: states[to] }));
  return traceOf(stepper, { states: [states[start], ...transitions.map(({ state }) => state)], transitions });
}
