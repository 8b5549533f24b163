// Asks the checker how a run could go on to break a property.

import { isEqual } from "../../base/compare.ts";
import { configure } from "../../model/configure.ts";
import { type Definition, kindOf, type Property, type Stepper } from "../../model/definition.ts";
import { Model } from "../../model/model.ts";
import { NotReady } from "../../model/not-ready.ts";
import type { Run } from "../../model/run/replay.ts";
import type { Trace } from "../../model/trace.ts";
import type { Report } from "../../results/reports.ts";
import { checkHere, searchLater } from "../../search/check-here.ts";
import { type SearchOptions, searchConfig } from "../../search/options.ts";
import { edgesFrom, type LabelledTransition } from "./history.ts";
import { isPending } from "./status.ts";

/** What the checker found from the present state. `states` is how many it searched. */
export type Hint =
  | {
      readonly verdict: "violated";
      readonly states: number;
      readonly property: string;
      /** The labels of a shortest way to the violation. */
      readonly steps: readonly string[];
    }
  | { readonly verdict: "holds" | "inconclusive"; readonly states: number };

/** A hint, and the steps after which it was given. */
export interface Advice {
  readonly after: readonly string[];
  readonly hint: Hint;
}

/**
 * What is left of a hint for a run that has followed it so far. A fresh search would begin a fresh loop, and a fair loop
 * that is begun afresh at every step may never close.
 */
export function restOf({ after, hint }: Advice, steps: readonly string[]): Hint | undefined {
  if (hint.verdict !== "violated") return undefined;
  const planned = [...after, ...hint.steps];
  const isOnPlan =
    steps.length >= after.length && steps.length < planned.length && steps.every((label, at) => label === planned[at]);
  return isOnPlan ? { ...hint, steps: planned.slice(steps.length) } : undefined;
}

/** A search that someone is waiting for ends here, as inconclusive. */
export const PATIENCE = { maxStates: 2_000_000, maxTime: 20_000 } as const;

/** Searches from the end of `run`. If an invariant can break, that is found first, and liveness is not judged. */
export function hintFor(stepper: Stepper, { dynamics, properties }: Definition, run: Run, cache?: boolean): Hint {
  const state = run.states.at(-1);
  const open = properties.flatMap((property) => stillToCheck(stepper, property, run));
  if (open.length === 0 || stepper.isOutside?.(state)) return { verdict: "holds", states: 0 };
  const fromHere = new Model({
    dynamics: dynamics.startingIn(state),
    properties: open.map((property, index) => renamed(property, String(index))),
  });
  const options = { ...PATIENCE, bail: true, cache };
  const report = dynamics.isAsync ? scenarioReport(fromHere, options, state as object) : checkHere(fromHere, options);
  const { states, complete, properties: reports } = report;
  const [nearest] = reports
    .flatMap(({ id, trace }) => (trace ? [{ property: open[Number(id)].id, trace }] : []))
    .sort((a, b) => a.trace.steps.length - b.trace.steps.length);
  if (nearest === undefined) return { verdict: complete ? "holds" : "inconclusive", states };
  return { verdict: "violated", states, property: nearest.property, steps: labelsAlong(stepper, nearest.trace) };
}

function renamed(property: Property, id: string): Property {
  return { ...property, id, cases: property.cases?.map((each) => renamed(each, id)) };
}

const finished = new WeakMap<object, Report>();

/** The first try starts the search, and the second takes its report. */
function scenarioReport(model: Model, options: SearchOptions, state: object): Report {
  const report = finished.get(state);
  if (report && finished.delete(state)) return report;
  throw new NotReady(async () => void finished.set(state, await searchLater(configure(model), searchConfig(options))));
}

/** The labels by which a session would take the steps of a trace. */
export function labelsAlong(stepper: Stepper, { initial, steps }: Trace): string[] {
  let from = initial;
  return steps.map(({ action, args, state }) => {
    const key = stepper.key(state);
    const twins = edgesFrom(stepper, from).filter((edge) => edge.action === action && stepper.key(edge.state) === key);
    const same = ({ args: own }: LabelledTransition): boolean =>
      Object.keys(args).every((name) => isEqual(own[name], args[name]));
    from = state;
    return (twins.find(same) ?? twins[0]).label;
  });
}

/** A search from the present state knows nothing of the past, so what the past settled or promised is restated. */
function stillToCheck(stepper: Stepper, property: Property, run: Run): Property[] {
  if (property.form === "reachable") return [];
  if (property.cases && kindOf(property) === "liveness")
    return property.cases.flatMap((each) => stillToCheck(stepper, each, run));
  if (property.form === "refines")
    return [{ ...property, form: "stepInvariant", cases: undefined, initially: undefined }];
  if (property.form === "eventually") return isPending(stepper, property, run) ? [property] : [];
  if (property.form !== "leadsTo" || !isPending(stepper, property, run)) return [property];
  return [property, { ...property, form: "eventually", predicate: { ...property.predicate }, premise: undefined }];
}
