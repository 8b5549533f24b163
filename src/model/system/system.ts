import { checkOptions, refuseStray } from "../../base/options.ts";
import { isPlainObject, show } from "../../base/show.ts";
import { declaredAt, INIT, PROPERTIES_CHAINED } from "../declaration.ts";
import type { Dynamics, Fairness } from "../definition.ts";
import { requireFairness } from "../fairness-group.ts";
import { Model } from "../model.ts";
import { ModelError } from "../model-error.ts";
import { type SystemSource, SystemStepper } from "./stepper.ts";

export interface SystemSpec<S> {
  /** The initial state, or several. A state that is itself an array goes inside another. */
  readonly init: S | readonly S[];
  /** Every step from a state, as its label and the state that it leads to. It must leave its argument as it was. */
  readonly next: (state: S) => Iterable<readonly [label: string, state: NoInfer<S>]>;
  /** The fairness of each label that has any. */
  readonly fair?: Readonly<Record<string, Fairness>>;
}

const SYNONYMS = { ...INIT, fairness: "fair", step: "next", successors: "next", transitions: "next", actions: "next" };

/** Starts a model from code that has no schema, such as a reducer. Add properties by chaining. */
export function system<S>(spec: SystemSpec<S>, ...stray: never[]): Model<S, never> {
  const site = new Error();
  const { owner, refuse } = declaredAt(site, "system");
  if (!isPlainObject(spec)) throw refuse(`system needs { init, next }; got ${show(spec)}.`);
  checkOptions(spec, {
    owner,
    refuse,
    known: ["init", "next", "fair"],
    synonyms: SYNONYMS,
    elsewhere: PROPERTIES_CHAINED,
  });
  refuseStray(stray, { owner, refuse });
  const { init, next, fair = {} } = spec;
  if (typeof next !== "function") throw refuse(`\`next\` must be a function; got ${show(next)}.`);
  if (!isPlainObject(fair)) throw refuse(`\`fair\` must map labels to "weak" or "strong"; got ${show(fair)}.`);
  for (const fairness of Object.values(fair)) requireFairness(fairness, site);
  const initial: unknown[] = Array.isArray(init) ? [...init] : [init];
  if (init === undefined || initial.length === 0) {
    throw new ModelError("no-initial-state", "The system has no initial state: `init` needs at least one.", site);
  }

  const source: SystemSource = {
    initial,
    next: next as SystemSource["next"],
    fair: new Map(Object.entries(fair)),
    site,
    constraints: [],
    groups: [],
  };
  return new Model({ dynamics: dynamicsOf(source), properties: [] });
}

function dynamicsOf(source: SystemSource): Dynamics {
  const stepper = new SystemStepper(source);
  for (const state of source.initial) stepper.requireData(state);
  const keys = source.initial.map((state) => stepper.key(state));
  return {
    constraints: source.constraints,
    groups: source.groups,
    code: { text: `${source.next} ${JSON.stringify([...source.fair])}`, site: source.site },
    stepper: () => new SystemStepper(source, keys),
    amended: (amendments) => dynamicsOf({ ...source, ...amendments }),
    startingIn: (state) => dynamicsOf({ ...source, initial: [state] }),
  };
}
