// Turns what a search found into a report.
import type { Instance } from "../model/configure.ts";
import { type Binding, kindOf, type Property, type Stepper } from "../model/definition.ts";
import { thrownBy } from "../model/model-error.ts";
import type { PropertyReport, Report, StopReason, Verdict } from "../report/report.ts";
import { copyOf } from "../trace/values.ts";
import type { Ending } from "./levels.ts";
import { type Run, traceOf } from "./replay.ts";

/** What was learned about one property. */
export interface Outcome {
  readonly verdict: Verdict;
  readonly run?: Run;
  readonly loop?: number;
  readonly fairness?: readonly string[];
  readonly vacuous?: boolean;
  /** For `deadlockFree`: some state that is not final has only steps that change nothing. */
  readonly idle?: boolean;
}

export function propertyReport(stepper: Stepper, property: Property, outcome: Outcome): PropertyReport {
  const { verdict, run, loop, fairness, vacuous } = outcome;
  const trace = run && traceOf(stepper, run);
  for (const state of run?.states ?? []) letSetsSerialise(state);
  return defined({
    id: property.id,
    kind: kindOf(property),
    name: property.name,
    verdict,
    explanation: verdict === "violated" ? explanationOf(property, run) : undefined,
    trace: trace && defined({ ...trace, loop }),
    fairness,
    vacuous: vacuous || undefined,
  });
}

export interface Findings extends Pick<Ending, "states" | "depth" | "fired"> {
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
  const { dynamics, dropped = [] } = instance.definition;
  const coverage = new Map<string, number>(dynamics.kind === "schema" ? dynamics.actions.map((a) => [a.name, 0]) : []);
  findings.bindings.forEach(({ action }, binding) => {
    coverage.set(action, (coverage.get(action) ?? 0) + (fired[binding] ?? 0));
  });

  const warnings: string[] = [];
  if (properties.length === 0) warnings.push("No property was checked.");
  for (const action of dropped) {
    if (coverage.has(action)) continue;
    warnings.push(`The action "${action}" was left out: \`.action\` gives a new model, and that one was never used.`);
  }
  for (const { id, vacuous } of properties) {
    if (vacuous) warnings.push(`"${id}" holds vacuously: its premise never occurs.`);
  }
  for (const [action, count] of coverage)
    if (count === 0 && !stop) warnings.push(`The action "${action}" never fired.`);

  if (stop === "max-memory" && dynamics.kind === "system") {
    warnings.push(
      "A system keeps its states on the JavaScript heap. NODE_OPTIONS=--max-old-space-size=MB enlarges it.",
    );
  }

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
    coverage: Object.fromEntries(coverage),
    warnings,
  });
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
