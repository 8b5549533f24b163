// Turns what a search found into a report.

import { labelOf } from "../base/show.ts";
import type { Instance } from "../model/configure.ts";
import { type Binding, kindOf, type Property, type Stepper } from "../model/definition.ts";
import { caseSettledBy, explanationOf } from "../model/run/properties.ts";
import { type Run, traceOf } from "../model/run/replay.ts";
import type { PropertyReport, Report, ReportHeader, StopReason, Verdict } from "./reports.ts";
import { type Activity, warningsFor } from "./warnings.ts";

/** What was learned about one property. */
export interface PropertyFinding {
  readonly verdict: Verdict;
  readonly run?: Run;
  /** Why a violation has no run. */
  readonly explanation?: string;
  readonly loop?: number;
  readonly fairness?: readonly string[];
  readonly vacuous?: boolean;
  readonly forced?: readonly string[];
  /** For `deadlockFree`: a run to a state that is not final, and has only steps that change nothing. */
  readonly idle?: Run;
}

export function propertyReport(stepper: Stepper, whole: Property, outcome: PropertyFinding): PropertyReport {
  const { verdict, run, loop, fairness, vacuous, forced, idle } = outcome;
  const property = run ? caseSettledBy(stepper, whole, run) : whole;
  const explained = (): string | undefined =>
    outcome.explanation ?? (run ? explanationOf(stepper, property, run.states) : "no reachable state satisfies it");
  return defined({
    id: property.id,
    kind: kindOf(property),
    name: property.name,
    verdict,
    args: run || verdict === "violated" ? property.args : undefined,
    explanation: verdict === "violated" ? explained() : undefined,
    trace: run && traceOf(stepper, run, loop),
    fairness,
    vacuous: vacuous || undefined,
    forced,
    idle: idle && {
      after: idle.transitions.map(labelOf),
      steps: [...new Set(stepper.successors(idle.states.at(-1)).map(labelOf))],
    },
  });
}

/** One report for all the cases of a property: that of the shortest counterexample, if there is one. */
export function mergedCases(cases: readonly PropertyReport[]): PropertyReport {
  const lengthOf = ({ trace }: PropertyReport): number => trace?.loop ?? trace?.steps.length ?? Infinity;
  const violated = cases.filter(({ verdict }) => verdict === "violated");
  if (violated.length > 0) return violated.reduce((best, each) => (lengthOf(each) < lengthOf(best) ? each : best));
  const open = cases.filter(({ verdict }) => verdict === "inconclusive");
  const shown = open.find(({ trace }) => !trace) ?? open[0] ?? cases.find(({ forced }) => forced) ?? cases[0];
  return defined({ ...shown, vacuous: cases.every(({ vacuous }) => vacuous) || undefined });
}

interface Findings {
  readonly instance: Instance;
  readonly states: number;
  readonly depth: number;
  /** For each binding, how many states enabled it. */
  readonly fired: readonly number[];
  readonly bindings: readonly Binding[];
  /** For each binding, a count above 0 if it ever changed the state. */
  readonly moved?: ArrayLike<number>;
  readonly properties: readonly PropertyReport[];
  readonly stop: StopReason | undefined;
  /** Whether states were told apart by 64-bit fingerprints. */
  readonly fingerprinted: boolean;
  readonly symmetry?: Report["symmetry"];
  readonly scenario?: Report["scenario"];
  /** The model's own warnings. */
  readonly hollows?: readonly string[];
}

export function reportOf(findings: Findings): Report {
  const { instance, properties, stop, states, depth, fired } = findings;
  const actions = activityOf(findings);
  const violated = properties.some(({ verdict }) => verdict === "violated");
  return defined<Report>({
    ...headerOf("search", instance),
    verdict: violated ? "violated" : stop ? "inconclusive" : "holds",
    complete: !stop,
    stoppedBy: stop,
    states,
    transitions: fired.reduce((sum, count) => sum + count, 0),
    depth,
    collisionOdds: findings.fingerprinted ? (states * (states - 1)) / 2 ** 65 : undefined,
    constrained: instance.definition.dynamics.constraints?.length ? true : undefined,
    symmetry: findings.symmetry,
    scenario: findings.scenario,
    properties,
    coverage: coverageOf(actions),
    warnings: [
      ...(instance.overridden ?? []),
      ...warningsFor({ properties, actions: stop ? new Map() : actions, leftOut: instance.leftOut }),
      ...(findings.hollows ?? []),
    ],
  });
}

/** What each action did, from the counts for its bindings. */
export function activityOf({
  instance: { definition },
  bindings,
  fired,
  moved,
}: Pick<Findings, "bindings" | "fired" | "moved"> & { instance: Pick<Instance, "definition"> }): Map<string, Activity> {
  const declared = definition.dynamics.actions ?? [];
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

/** Leaves out the fields that are undefined, as JSON does. */
function defined<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as T;
}

/** How every report on one model begins. */
export function headerOf<const K extends string>(kind: K, { name, params, faults }: Instance): ReportHeader<K> {
  return { schema: 1, kind, model: name, params, faults };
}
