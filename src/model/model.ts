import { type ActionSpec, type DeepReadonly, defineAction, type Each, refuseUnknownKeys } from "./action.ts";
import { requireFunction } from "./callbacks.ts";
import type { Definition, Predicate, Property, PropertyForm } from "./definition.ts";
import { misfit } from "./misfit.ts";
import { ModelError } from "./model-error.ts";
import { type Fields, type StateOf, t } from "./schema.ts";
import { isPlainObject, show } from "./show.ts";

/** A condition on a state. It must be pure. */
export type Condition<S> = (state: DeepReadonly<S>) => boolean;

/** How a property is presented. */
export interface PropertyOptions<S> {
  /** A few words to go beside the id, such as "effect exactly-once". */
  readonly name?: string;
  /** A sentence that says when the property holds. */
  readonly summary?: string;
  /** Says what is wrong in the last state of a counterexample. */
  readonly explain?: (state: DeepReadonly<S>) => string;
}

/** A model with states `S` and property ids `P`. Each method gives a new model, and leaves this one as it was. */
export class Model<S = unknown, P extends string = string> {
  readonly kind = "model";
  /** Carries types only. */
  declare readonly types?: { state: S; property: P; params: Record<string, never>; fault: never; preset: never };
  private readonly declared: Definition;
  private readonly newAction: string | undefined;

  /** @internal */
  constructor(definition: Definition, newAction?: string) {
    this.declared = definition;
    this.newAction = newAction;
    if (newAction !== undefined) definition.dropped?.add(newAction);
  }

  /**
   * Every use of a model reads this, and so shows that its last action was not dropped.
   * @internal
   */
  get definition(): Definition {
    if (this.newAction !== undefined) this.declared.dropped?.delete(this.newAction);
    return this.declared;
  }

  /** Adds an action. Among equally short counterexamples, the one shown prefers actions declared earlier. */
  action<const E extends Each = Record<never, never>>(name: string, spec: ActionSpec<S, E>): Model<S, P> {
    const { dynamics } = this.definition;
    const site = new Error();
    if (dynamics.kind !== "schema") throw new ModelError("bad-model", "A system gets its actions from `next`.", site);
    const actions = [...dynamics.actions, defineAction(name, spec, dynamics.actions, site)];
    return new Model({ ...this.definition, dynamics: { ...dynamics, actions } }, name);
  }

  /** The condition is true in every reachable state. */
  invariant<const I extends string>(id: I, holds: Condition<S>, options?: PropertyOptions<S>): Model<S, P | I> {
    return this.with("invariant", id, [holds], options);
  }

  /** The condition is true in some reachable state. The report gives a shortest witness. */
  reachable<const I extends string>(id: I, goal: Condition<S>, options?: PropertyOptions<S>): Model<S, P | I> {
    return this.with("reachable", id, [goal], options);
  }

  /** Every reachable state has an enabled action, or is final. */
  deadlockFree<const I extends string>(id: I, isFinal?: Condition<S>, options?: PropertyOptions<S>): Model<S, P | I> {
    return this.with("deadlockFree", id, [isFinal ?? (() => false)], options);
  }

  /** Every fair run reaches a state where the condition is true. */
  eventually<const I extends string>(id: I, goal: Condition<S>, options?: PropertyOptions<S>): Model<S, P | I> {
    return this.with("eventually", id, [goal], options);
  }

  /** In every fair run, the condition is true again and again. */
  alwaysEventually<const I extends string>(id: I, goal: Condition<S>, options?: PropertyOptions<S>): Model<S, P | I> {
    return this.with("alwaysEventually", id, [goal], options);
  }

  /** In every fair run, the condition is true from some point on. */
  eventuallyAlways<const I extends string>(id: I, goal: Condition<S>, options?: PropertyOptions<S>): Model<S, P | I> {
    return this.with("eventuallyAlways", id, [goal], options);
  }

  /** In every fair run, whenever the premise is true, the goal is true then or later. */
  leadsTo<const I extends string>(
    id: I,
    premise: Condition<S>,
    goal: Condition<S>,
    options?: PropertyOptions<S>,
  ): Model<S, P | I> {
    return this.with("leadsTo", id, [goal, premise], options);
  }

  private with<Q extends string>(form: PropertyForm, id: string, tests: unknown[], options: object = {}): Model<S, Q> {
    const { properties } = this.definition;
    const site = new Error();
    const owner = `The property ${show(id)}`;
    if (typeof id !== "string" || id === "") {
      throw new ModelError("bad-model", `\`${form}\` needs an id first; got ${show(id)}.`, site);
    }
    if (properties.some((other) => other.id === id)) {
      throw new ModelError("bad-model", `${owner} is declared twice.`, site);
    }
    refuseUnknownKeys("property option", options, ["name", "summary", "explain"], site);
    const [predicate, premise] = tests.map((test): Predicate => {
      requireFunction(test, owner, site);
      return { owner, site, test: test as Predicate["test"] };
    });
    const property: Property = { ...options, id, form, predicate, premise };
    return new Model({ ...this.definition, properties: [...properties, property] });
  }
}

export interface ModelSpec<F extends Fields> {
  /** The fields of a state. */
  readonly state: F;
  /** The initial state, or several. */
  readonly init: NoInfer<DeepReadonly<StateOf<F>> | readonly DeepReadonly<StateOf<F>>[]>;
}

/** Starts a model from the schema of its state. Add actions and properties by chaining. */
export function model<const F extends Fields>(spec: ModelSpec<F>): Model<StateOf<F>, never> {
  const site = new Error();
  if (!isPlainObject(spec)) throw new ModelError("bad-model", `model needs { state, init }; got ${show(spec)}.`, site);
  refuseUnknownKeys("model option", spec, ["state", "init"], site);
  const shape = t.struct(spec.state);
  const initial: unknown[] = Array.isArray(spec.init) ? [...spec.init] : [spec.init];
  if (spec.init === undefined || initial.length === 0) {
    throw new ModelError("no-initial-state", "The model has no initial state: `init` needs at least one.", site);
  }
  for (const state of initial) {
    const problem = misfit(shape, state);
    if (problem) throw new ModelError("out-of-range", `An initial state does not fit the schema: ${problem}.`, site);
  }
  return new Model({ dynamics: { kind: "schema", shape, initial, actions: [] }, properties: [], dropped: new Set() });
}
