// Model-based testing: drives real code along every transition of its model, and compares the two after each step.

import { RmcError } from "../../base/errors.ts";
import { checkOptions, checkSignal, checkSwitches, durationOption, wholeNumber } from "../../base/options.ts";
import { labelOf } from "../../base/show.ts";
import { CHOICES, CHOOSING, type Configuration, configure, type Instance } from "../../model/configure.ts";
import type { Stepper } from "../../model/definition.ts";
import type { Checkable, ModelTypes } from "../../model/family.ts";
import { refuseScenario } from "../../model/not-ready.ts";
import { traceOf } from "../../model/run/replay.ts";
import { type Route, type StateGraph, stateGraph } from "../../model/run/state-graph.ts";
import type { Trace } from "../../model/trace.ts";
import { activityOf, headerOf } from "../../results/findings.ts";
import type { ImplementationReport, ReportHeader } from "../../results/reports.ts";
import { underStrict, warningsFor } from "../../results/warnings.ts";
import type { SearchOptions } from "../../search/options.ts";
import { coveringRoutes } from "./cover.ts";
import { Deadline, Stopped } from "./deadline.ts";
import { attemptWith, checkDriver, type Driver, type TryRoute } from "./driver.ts";
import { shorten } from "./shorten.ts";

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

type Findings = Omit<ImplementationReport, keyof ReportHeader<string> | "verdict">;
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
  checkSwitches({ strict });
  const milliseconds = durationOption("maxTime", maxTime);
  const maxStates = wholeNumber("maxStates", options.maxStates ?? 100_000, 1, MOST_STATES);
  const shrinkRuns = wholeNumber("shrinkRuns", options.shrinkRuns ?? 2000, 0);

  const instance = configure(subject, options);
  refuseScenario(
    instance.definition,
    "checkImplementation",
    "A scenario runs the real code already, so pass it to `check`.",
  );
  const stepper = instance.definition.dynamics.stepper();
  const draft: Draft = { states: 0, transitions: 0, traces: 0, steps: 0, warnings: [] };
  const deadline = new Deadline(milliseconds, signal);
  let isComplete = false;
  try {
    const graph = stateGraph(stepper, { maxStates, onState: () => deadline.check() });
    refuseAmbiguity(graph);
    draft.states = graph.states.length;
    draft.transitions = graph.edges.reduce((sum, out) => sum + out.length, 0);
    draft.warnings = warningsOf(instance, stepper, graph);
    const inPart = instance.definition.dynamics.shape !== undefined && !driver.expected;
    const traceTo = (route: Route): Trace => traceAlong(stepper, graph, route);
    const onHang = (call: string, route: Route): void => {
      draft.pending = { call, trace: traceTo(route) };
    };
    await cover(graph, attemptWith(driver, { graph, inPart, deadline, onHang }), { draft, shrinkRuns, traceTo });
    isComplete = graph.complete;
  } catch (thrown) {
    if (!(thrown instanceof Stopped)) throw thrown;
    draft.stoppedBy = thrown.reason;
  } finally {
    deadline.close();
  }
  const verdict = draft.divergence ? "violated" : isComplete ? "holds" : "inconclusive";
  return underStrict({ ...headerOf("implementation", instance), verdict, ...draft }, strict);
}

/** Takes every transition, or stops at the first divergence and shortens it. */
async function cover(
  graph: StateGraph,
  attempt: TryRoute,
  { draft, shrinkRuns, traceTo }: { draft: Draft; shrinkRuns: number; traceTo: (route: Route) => Trace },
): Promise<void> {
  for (const route of coveringRoutes(graph)) {
    const first = await attempt(route);
    draft.traces++;
    draft.steps += (first?.route ?? route).edges.length;
    if (!first) continue;
    draft.divergence = { trace: traceTo(first.route), reason: first.reason, shortest: false };
    const { failure, shortest } = await shorten(graph, first, attempt, shrinkRuns);
    draft.divergence = { trace: traceTo(failure.route), reason: failure.reason, shortest };
    const repeatable = (await attempt(failure.route))?.route.edges.length === failure.route.edges.length;
    draft.divergence = { ...draft.divergence, repeatable };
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
