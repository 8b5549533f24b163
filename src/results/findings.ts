// Turns what a search found into a report.

import type { Instance } from "../model/configure.ts";
import { type Binding, kindOf, type Property, type Stepper } from "../model/definition.ts";
import { thrownBy } from "../model/model-error.ts";
import { labelOf } from "../base/show.ts";
import type { PropertyReport, Report, StopReason, Verdict } from "./reports.ts";
import { type Activity, warningsFor } from "./warnings.ts";
import { copyOf } from "../base/values.ts";
import type { SearchEnd } from "../search/bfs/bfs.ts";
import { type Run, traceOf } from "../model/run/replay.ts";

/** What was learned about one property. */
export interface PropertyFinding {
  readonly verdict: Verdict;
  readonly run?: Run;
  /** Why a violation has no run. */
  readonly explanation?: string;
  readonly loop?: number;
  readonly fairness?: readonly string[];
  readonly vacuous?: boolean;
  /** For `deadlockFree`: a run to a state that is not final, and has only steps that change nothing. */
  readonly idle?: Run;
}

export function propertyReport(stepper: Stepper, property: Property, outcome: PropertyFinding): PropertyReport {
  const { verdict, run, loop, fairness, vacuous, idle } = outcome;
  const trace = run && traceOf(stepper, run);
  for (const state of run?.states ?? []) letSetsSerialise(state);
  return defined({
    id: property.id,
    kind: kindOf(property),
    name: property.name,
    verdict,
    explanation: verdict === "violated" ? (outcome.explanation ?? explanationOf(property, run)) : undefined,
    trace: trace && defined({ ...trace, loop }),
    fairness,
    vacuous: vacuous || undefined,
    idle: idle && {
      after: idle.transitions.map(labelOf),
      steps: [...new Set(stepper.successors(idle.states.at(-1)).map(labelOf))],
    },
  });
}

export interface Findings extends Pick<SearchEnd, "states" | "depth" | "fired"> {
  readonly instance: Instance;
  readonly bindings: readonly Binding[];
  /** For each binding, a count above 0 if it ever changed the state. */
  readonly moved?: ArrayLike<number>;
  readonly properties: readonly PropertyReport[];
  readonly stop: StopReason | undefined;
  /** Whether states were told apart by 64-bit fingerprints. */
  readonly fingerprinted: boolean;
}

export function reportOf(findings: Findings): Report {
  const { instance, properties, stop, states, depth, fired } = findings;
  const actions = activityOf(findings);
  const violated = properties.some(({ verdict }) => verdict === "violated");
  return defined<Report>({
    schema: 1,
    model: instance.name,
    params: instance.params,
    faults: instance.faults,
    verdict: violated ? "violated" : stop ? "inconclusive" : "holds",
    complete: !stop,
    stoppedBy: stop,
    states,
    transitions: fired.reduce((sum, count) => sum + count, 0),
    depth,
    collisionOdds: findings.fingerprinted ? (states * (states - 1)) / 2 ** 65 : undefined,
    properties,
    coverage: coverageOf(actions),
    warnings: warningsFor({ properties, actions: stop ? new Map() : actions, leftOut: instance.leftOut }),
  });
}

/** What each action did, from the counts for its bindings. */
export function activityOf({
  instance: { definition },
  bindings,
  fired,
  moved,
}: Pick<Findings, "bindings" | "fired" | "moved"> & { instance: Pick<Instance, "definition"> }): Map<string, Activity> {
  const declared = definition.dynamics.kind === "schema" ? definition.dynamics.actions : [];
  const actions = new Map<string, Activity>(declared.map(({ name }) => [name, { fired: 0 }]));
  bindings.forEach(({ action }, binding) => {
    const others = actions.get(action);
    actions.set(action, {
      fired: (others?.fired ?? 0) + (fired[binding] ?? 0),
      moved: moved && (others?.moved === true || moved[binding] > 0),
    });
  });
  return actions;
}

export function coverageOf(actions: ReadonlyMap<string, Activity>): Report["coverage"] {
  return Object.fromEntries([...actions].map(([action, { fired }]) => [action, fired]));
}

function explanationOf({ form, explain, predicate }: Property, run: Run | undefined): string | undefined {
  if (run === undefined) return "no reachable state satisfies it";
  if (explain === undefined) return form === "deadlockFree" ? "no action is enabled" : undefined;
  try {
    return String(explain(copyOf(run.states.at(-1))));
  } catch (thrown) {
    throw thrownBy(`${predicate.owner}, in \`explain\`,`, thrown, predicate.site);
  }
}

/** Leaves out the fields that are undefined, as JSON does. */
function defined<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as T;
}

/** `JSON.stringify` would write a native Set or Map as `{}`. A hidden `toJSON` makes it an array instead. */
function letSetsSerialise(value: unknown): void {
  if (typeof value !== "object" || value === null) return;
  const isCollection = value instanceof Set || value instanceof Map;
  if (isCollection && Object.isExtensible(value) && !("toJSON" in value)) {
    Object.defineProperty(value, "toJSON", { value: () => [...value] });
  }
  for (const part of isCollection ? value : Object.values(value)) letSetsSerialise(part);
}
