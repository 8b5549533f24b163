import { refuseStray } from "../base/options.ts";
import { show } from "../base/show.ts";
import { type ActionSpec, type DeepReadonly, defineAction, type Each } from "./action.ts";
import { declaredAt } from "./declaration.ts";
import type { Definition, PropertyForm } from "./definition.ts";
import { ModelError } from "./model-error.ts";
import { defineProperty } from "./property.ts";
import type { Addition } from "./unused.ts";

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

export const NEVER_FINAL = (): boolean => false;

type Rest<S> = [options?: PropertyOptions<S>];

/** A model with states `S` and property ids `P`. Each method gives a new model, and leaves this one as it was. */
export class Model<S = unknown, P extends string = string> {
  readonly kind = "model";
  /** Carries types only. */
  declare readonly types?: { state: S; property: P; params: Record<string, never>; fault: never; preset: never };
  private readonly declared: Definition;
  /** The call that made this model. */
  private readonly addition: Addition | undefined;
  /**
   * All the models that stem from one `model()` or `system()` share this.
   * @internal
   */
  readonly unused: Set<Addition>;

  /** @internal */
  constructor(definition: Definition, unused = new Set<Addition>(), addition?: Addition) {
    this.declared = definition;
    this.unused = addition ? unused.add(addition) : unused;
    this.addition = addition;
  }

  /**
   * Every use of a model reads this, and so shows that it was not thrown away.
   * @internal
   */
  get definition(): Definition {
    if (this.addition) this.unused.delete(this.addition);
    return this.declared;
  }

  /**
   * The page's bundle calls this on a result that its source throws away.
   * @internal
   */
  thrownAwayAt(place: string): void {
    if (this.addition) this.addition.use = { thrownAwayAt: place };
  }

  /** Adds an action. Among equally short counterexamples, the one shown prefers actions declared earlier. */
  action<const E extends Each = Record<never, never>>(
    name: string,
    spec: ActionSpec<S, E>,
    ...stray: never[]
  ): Model<S, P> {
    return this.withAction(name, spec, stray);
  }

  /** The condition is true in every reachable state. */
  invariant<const I extends string>(id: I, holds: Condition<S>, ...rest: Rest<S>): Model<S, P | I> {
    return this.with("invariant", id, [holds], rest);
  }

  /** The condition is true in some reachable state. The report gives a shortest witness. */
  reachable<const I extends string>(id: I, goal: Condition<S>, ...rest: Rest<S>): Model<S, P | I> {
    return this.with("reachable", id, [goal], rest);
  }

  /** Every reachable state has an enabled action, or is final. */
  deadlockFree<const I extends string>(id: I, isFinal?: Condition<S>, ...rest: Rest<S>): Model<S, P | I> {
    return this.with("deadlockFree", id, [isFinal ?? NEVER_FINAL], rest);
  }

  /** Every fair run reaches a state where the condition is true. */
  eventually<const I extends string>(id: I, goal: Condition<S>, ...rest: Rest<S>): Model<S, P | I> {
    return this.with("eventually", id, [goal], rest);
  }

  /** In every fair run, the condition is true again and again. */
  alwaysEventually<const I extends string>(id: I, goal: Condition<S>, ...rest: Rest<S>): Model<S, P | I> {
    return this.with("alwaysEventually", id, [goal], rest);
  }

  /** In every fair run, the condition is true from some point on. */
  eventuallyAlways<const I extends string>(id: I, goal: Condition<S>, ...rest: Rest<S>): Model<S, P | I> {
    return this.with("eventuallyAlways", id, [goal], rest);
  }

  /** In every fair run, whenever the premise is true, the goal is true then or later. */
  leadsTo<const I extends string>(id: I, premise: Condition<S>, goal: Condition<S>, ...rest: Rest<S>): Model<S, P | I> {
    return this.with("leadsTo", id, [goal, premise], rest);
  }

  private withAction(name: string, spec: unknown, stray: readonly unknown[]): Model<S, P> {
    const { dynamics } = this.definition;
    const site = new Error();
    if (!dynamics.withActions) {
      const source = dynamics.isAsync
        ? "A scenario gets its actions from its processes."
        : "A system gets its actions from `next`.";
      throw new ModelError("bad-model", source, site);
    }
    const { actions = [] } = dynamics;
    const action = defineAction(name, spec, actions, site);
    refuseStray(stray, declaredAt(site, `the action ${show(name)}`));
    const definition = { ...this.definition, dynamics: dynamics.withActions([...actions, action]) };
    return new Model(definition, this.unused, { method: "action", name, site });
  }

  private with<Q extends string>(form: PropertyForm, id: string, tests: unknown[], rest: unknown[]): Model<S, Q> {
    const { dynamics, properties } = this.definition;
    const site = new Error();
    const property = defineProperty(form, id, tests, rest, properties, site);
    const definition = { ...this.definition, properties: [...properties, dynamics.restate?.(property) ?? property] };
    return new Model(definition, this.unused, { method: form, name: id, site });
  }
}
