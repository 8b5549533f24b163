// Model-based testing: drives real code along every transition of its model, and compares the two after each step.
import { messageOf, RmcError } from "../errors.ts";
import type { DeepReadonly } from "../model/action.ts";
import { type Configuration, configure } from "../model/configure.ts";
import type { Args, Stepper } from "../model/definition.ts";
import type { Checkable, ModelTypes, Params } from "../model/family.ts";
import { userLine } from "../model/model-error.ts";
import { isPlainObject, labelOf, show } from "../model/show.ts";
import { stepperFor } from "../model/stepper.ts";
import type { Trace } from "../model/trace.ts";
import type { Verdict } from "../report/report.ts";
import { wholeNumber } from "../search/options.ts";
import { traceOf } from "../search/replay.ts";
import { describeDifference, differences, differencesInPart } from "../trace/compare.ts";
import { type Route, type StateGraph, stateGraph } from "../trace/graph.ts";
import { copyOf } from "../trace/values.ts";
import { coveringRoutes } from "./cover.ts";
import { refuseUnknown } from "./known.ts";
import { shorten } from "./shorten.ts";

/** Connects a model to real code. Each of the three steps may be async. */
export interface Driver<S = unknown> {
  /** Starts the implementation afresh, in this initial state of the model. */
  reset(initial: S): unknown;
  /** Does to the implementation what the model's action stands for. */
  apply(action: string, args: Args): unknown;
  /** The implementation's state, to compare with the model's. With a schema, some of its fields are enough. */
  observe(): unknown;
  /** What `observe` should give in a state of the model, if not that state. */
  expected?(state: DeepReadonly<S>): unknown;
}

export interface ImplementationOptions<T extends ModelTypes = ModelTypes> extends Configuration<T> {
  /** A larger model is tested only near its start, and cannot pass. By default 100,000. */
  readonly maxStates?: number;
  /** The most traces to run in search of a shorter divergence. By default 2,000. */
  readonly shrinkRuns?: number;
}

export interface Divergence<S = unknown> {
  /** The model's run. The implementation agreed with it until the last state. */
  readonly trace: Trace<S>;
  readonly reason: string;
  /** Whether every shorter trace was tried. */
  readonly shortest: boolean;
  /** Whether it happened again when the trace was run once more. */
  readonly repeatable: boolean;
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
}

interface Failure {
  readonly route: Route;
  readonly reason: string;
}

const OPTIONS = ["preset", "params", "faults", "maxStates", "shrinkRuns"];
const MOST_STATES = 5_000_000;

export async function driveImplementation(
  subject: Checkable,
  driver: Driver,
  options: ImplementationOptions = {},
): Promise<ImplementationReport> {
  refuseUnknown("option", Object.keys(options), OPTIONS);
  const missing = (["reset", "apply", "observe"] as const).find((name) => typeof driver?.[name] !== "function");
  if (missing) throw new RmcError("bad-driver", `A driver needs reset, apply and observe, but has no ${missing}.`);
  const maxStates = wholeNumber("maxStates", options.maxStates ?? 100_000, 1, MOST_STATES);
  const shrinkRuns = wholeNumber("shrinkRuns", options.shrinkRuns ?? 2000, 0, Number.MAX_SAFE_INTEGER);

  const { name: model, params, faults, definition } = configure(subject, options);
  const stepper = stepperFor(definition);
  const graph = stateGraph(stepper, maxStates);
  refuseAmbiguity(graph);
  const attempt = attemptWith(driver, graph, definition.dynamics.kind === "schema" && !driver.expected);
  const transitions = graph.edges.reduce((sum, out) => sum + out.length, 0);
  const counts = { states: graph.states.length, transitions, traces: 0, steps: 0 };
  for (const route of coveringRoutes(graph)) {
    const first = await attempt(route);
    counts.traces++;
    counts.steps += (first?.route ?? route).edges.length;
    if (!first) continue;
    const { failure, shortest } = await shorten(graph, first, attempt, shrinkRuns);
    const repeatable = (await attempt(failure.route))?.route.edges.length === failure.route.edges.length;
    const divergence = {
      trace: traceAlong(stepper, graph, failure.route),
      reason: failure.reason,
      shortest,
      repeatable,
    };
    return { schema: 1, model, params, faults, verdict: "violated", ...counts, divergence };
  }
  return { schema: 1, model, params, faults, verdict: graph.complete ? "holds" : "inconclusive", ...counts };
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

function attemptWith(
  driver: Driver,
  graph: StateGraph,
  inPart: boolean,
): (route: Route) => Promise<Failure | undefined> {
  // A field that was observed once is always compared, so that one which goes missing is noticed.
  const watched: Record<string, undefined> = {};
  function disagreement(state: unknown, observed: unknown): string | undefined {
    const isEmpty = observed === undefined || (inPart && Object.keys({ ...watched, ...Object(observed) }).length === 0);
    if (isEmpty)
      throw new RmcError("bad-driver", `\`observe\` gave ${show(observed)}, which would agree with anything.`);
    const isPart = inPart && isPlainObject(observed);
    if (isPart) for (const name of Object.keys(observed)) watched[name] = undefined;
    const found = isPart
      ? differencesInPart(state, { ...watched, ...observed })
      : differences(driver.expected ? driver.expected(copyOf(state)) : state, observed);
    return found.map((difference) => describeDifference(difference, "the implementation")).join("; ") || undefined;
  }

  return async ({ start, edges }) => {
    await driver.reset(copyOf(graph.states[start]));
    for (let steps = 0; steps <= edges.length; steps++) {
      const edge = edges[steps - 1];
      const fail = (reason: string): Failure => ({ route: { start, edges: edges.slice(0, steps) }, reason });
      let observed: unknown;
      try {
        if (edge) await driver.apply(edge.action, edge.args);
        observed = await driver.observe();
      } catch (thrown) {
        const line = userLine(thrown);
        return fail(`the implementation threw: ${messageOf(thrown)}${line ? ` (at ${line})` : ""}`);
      }
      const reason = disagreement(graph.states[edge?.to ?? start], observed);
      if (reason !== undefined) return fail(reason);
    }
    return undefined;
  };
}

function traceAlong(stepper: Stepper, { states }: StateGraph, { start, edges }: Route): Trace {
  const transitions = edges.map(({ binding, action, args, to }) => ({ binding, action, args, state: states[to] }));
  return traceOf(stepper, { states: [states[start], ...transitions.map(({ state }) => state)], transitions });
}
