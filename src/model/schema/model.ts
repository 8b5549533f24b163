import { checkOptions, refuseStray } from "../../base/options.ts";
import { isPlainObject, show } from "../../base/show.ts";
import type { DeepReadonly } from "../action.ts";
import { declaredAt, INIT, PROPERTIES_CHAINED } from "../declaration.ts";
import type { Dynamics } from "../definition.ts";
import { Model } from "../model.ts";
import { ModelError } from "../model-error.ts";
import type { SchemaSource } from "./calls.ts";
import { misfit } from "./misfit.ts";
import { SchemaStepper } from "./stepper.ts";
import { type Fields, type StateOf, t } from "./t.ts";

export interface ModelSpec<F extends Fields> {
  /** The fields of a state. */
  readonly state: F;
  /** The initial state, or several. */
  readonly init: NoInfer<DeepReadonly<StateOf<F>> | readonly DeepReadonly<StateOf<F>>[]>;
}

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
  const initial: unknown[] = Array.isArray(spec.init) ? [...spec.init] : [spec.init];
  if (spec.init === undefined || initial.length === 0) {
    throw new ModelError("no-initial-state", "The model has no initial state: `init` needs at least one.", site);
  }
  for (const state of initial) {
    const problem = misfit(shape, state);
    if (problem) throw new ModelError("out-of-range", `An initial state does not fit the schema: ${problem}.`, site);
  }
  return new Model({ dynamics: dynamicsOf({ shape, initial, actions: [] }), properties: [] });
}

function dynamicsOf(declared: SchemaSource): Dynamics {
  return {
    ...declared,
    stepper: () => new SchemaStepper(declared),
    startingIn: (state) => dynamicsOf({ ...declared, initial: [state] }),
    withActions: (actions) => dynamicsOf({ ...declared, actions }),
  };
}
