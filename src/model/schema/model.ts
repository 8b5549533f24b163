import { checkOptions, refuseStray } from "../../base/options.ts";
import { isPlainObject, show } from "../../base/show.ts";
import { copyOf } from "../../base/values.ts";
import { declaredAt, INIT, PROPERTIES_CHAINED } from "../declaration.ts";
import type { Dynamics } from "../definition.ts";
import { Model } from "../model.ts";
import { ModelError, thrownBy } from "../model-error.ts";
import { type Shape, symmetriesIn } from "../shape.ts";
import { misfit } from "../values/misfit.ts";
import type { Given } from "../values/types.ts";
import { type SchemaSource, SchemaStepper } from "./stepper.ts";
import { type Fields, type StateOf, t } from "./t.ts";

export interface ModelSpec<F extends Fields> {
  /** The fields of a state. */
  readonly state: F;
  /** The initial state, an array of them, or a generator function that yields them. */
  readonly init: NoInfer<Given<StateOf<F>> | readonly Given<StateOf<F>>[] | (() => Iterable<Given<StateOf<F>>>)>;
}

const MAX_INITIAL = 2 ** 20;

const SYNONYMS = { ...INIT, schema: "state", vars: "state", variables: "state", fields: "state" };

const CHAINED = { ...PROPERTIES_CHAINED, actions: "Add each one by chaining, as in .action(name, { when, run })." };

/** Starts a model from the schema of its state. Add actions and properties by chaining. */
export function model<const F extends Fields>(spec: ModelSpec<F>, ...stray: never[]): Model<StateOf<F>, never> {
  const site = new Error();
  if (!isPlainObject(spec)) throw new ModelError("bad-model", `model needs { state, init }; got ${show(spec)}.`, site);
  const signature = declaredAt(site, "model");
  checkOptions(spec, { ...signature, known: ["state", "init"], synonyms: SYNONYMS, elsewhere: CHAINED });
  refuseStray(stray, signature);
  const shape = t.struct(spec.state);
  requireSeparateSymmetries(shape, site);
  const { init } = spec;
  const initial: unknown[] =
    typeof init === "function" ? yieldedBy(init, site) : Array.isArray(init) ? [...init] : [init];
  if (spec.init === undefined || initial.length === 0) {
    throw new ModelError("no-initial-state", "The model has no initial state: `init` needs at least one.", site);
  }
  for (const state of initial) {
    const problem = misfit(shape, state);
    if (problem) throw new ModelError("out-of-range", `An initial state does not fit the schema: ${problem}.`, site);
  }
  return new Model({
    dynamics: dynamicsOf({ shape, initial, actions: [], constraints: [], groups: [] }),
    properties: [],
  });
}

/** Each is copied, since a generator may change one object and yield it again. */
function yieldedBy(init: () => Iterable<unknown>, site: Error): unknown[] {
  const states: unknown[] = [];
  let given: Partial<Iterable<unknown>> | undefined;
  try {
    given = init();
    if (given?.[Symbol.iterator]) {
      for (const state of given as Iterable<unknown>) if (states.push(copyOf(state)) > MAX_INITIAL) break;
    }
  } catch (thrown) {
    throw thrownBy("`init`", thrown, site);
  }
  if (!given?.[Symbol.iterator]) {
    const example = "as in `*init() { yield { n: 0 }; }`";
    throw new ModelError(
      "bad-model",
      `A function as \`init\` must yield the states, ${example}; it gave ${show(given)}.`,
      site,
    );
  }
  if (states.length <= MAX_INITIAL) return states;
  throw new ModelError("too-large", `\`init\` yields more than the limit of ${MAX_INITIAL} states.`, site);
}

function requireSeparateSymmetries(shape: Shape, site: Error): void {
  const names = symmetriesIn(shape).flat();
  const shared = names.find((name, at) => names.indexOf(name) !== at);
  if (shared === undefined) return;
  const advice = "Declare each t.symmetric once, use it wherever its values go, and give each its own names.";
  throw new ModelError("bad-schema", `Two different t.symmetric schemas have ${show(shared)}. ${advice}`, site);
}

function dynamicsOf(declared: SchemaSource): Dynamics {
  return {
    ...declared,
    stepper: (room) => new SchemaStepper(declared, room),
    amended: (amendments) => dynamicsOf({ ...declared, ...amendments }),
    startingIn: (state) => dynamicsOf({ ...declared, initial: [state] }),
    withActions: (actions) => dynamicsOf({ ...declared, actions }),
  };
}
