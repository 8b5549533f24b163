import { refuseStray } from "../base/options.ts";
import { show } from "../base/show.ts";
import { type ActionSpec, defineAction } from "./action.ts";
import { requireFunction } from "./callbacks.ts";
import { declaredAt } from "./declaration.ts";
import type { Amendments, Args, Definition, Dynamics, Fairness, Predicate, PropertyForm } from "./definition.ts";
import type { ArgsOf, Each, FixedEach } from "./each.ts";
import { defineGroup, type FairnessSpec } from "./fairness-group.ts";
import { ModelError } from "./model-error.ts";
import { defineProperty, type Meaning, ofSteps } from "./property.ts";
import { refinementOf } from "./refinement.ts";
import type { Addition } from "./unused.ts";
import type { DeepReadonly, Given } from "./values/types.ts";

type None = Record<never, never>;

/** A condition on a state, and on the values of the property's `each`. It must be pure. */
export type Condition<S, E = None> = (state: DeepReadonly<S>, args: ArgsOf<E>) => boolean;

/** A condition on a step. It must be pure. */
export type StepCondition<S, E = None> = (
  before: DeepReadonly<S>,
  after: DeepReadonly<S>,
  step: { readonly action: string; readonly args: Args },
  args: ArgsOf<E>,
) => boolean;

/** What a property ranges over, and how it is presented. */
export interface PropertyOptions<S, E = None> {
  /** It must hold for every choice of these values. Its functions get them last, and a counterexample names them. */
  readonly each?: E;
  /** A few words to go beside the id, such as "effect exactly-once". */
  readonly name?: string;
  /** A sentence that says when the property holds. */
  readonly summary?: string;
  /** Says what is wrong in the last state of a counterexample. */
  readonly explain?: (state: DeepReadonly<S>, args: ArgsOf<E>) => string;
}

export const NEVER_FINAL = (): boolean => false;

type Rest<S, E> = [options?: PropertyOptions<S, E>];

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
  action<const E = None, const F = None>(
    name: string,
    spec: Omit<ActionSpec<S, E>, "each"> & { readonly each?: E & Each<S, F> },
    ...stray: never[]
  ): Model<S, P> {
    return this.withAction(name, spec, stray);
  }

  /** Makes some actions fair as a group: one of its bindings is taken in the end, but no particular one need be. */
  fairness(kind: Fairness, group: FairnessSpec, ...stray: never[]): Model<S, P> {
    return this.amended("fairness", stray, ({ actions, groups = [] }, site) => ({
      groups: [...groups, defineGroup(kind, group, actions, site)],
    }));
  }

  /** Bounds the search. A state where this is false is checked against the invariants, but not counted or expanded. */
  constraint(isWithin: (state: DeepReadonly<S>) => boolean, ...stray: never[]): Model<S, P> {
    return this.amended("constraint", stray, ({ constraints = [] }, site) => {
      const owner = "The constraint";
      requireFunction(isWithin, owner, site, " It has no id, as in `.constraint((s) => s.term < 3)`.");
      return { constraints: [...constraints, { owner, site, test: isWithin as Predicate["test"] }] };
    });
  }

  /** The condition is true in every reachable state. */
  invariant<const I extends string, const E extends FixedEach = None>(
    id: I,
    holds: Condition<S, E>,
    ...rest: Rest<S, E>
  ): Model<S, P | I> {
    return this.with("invariant", id, [holds], rest);
  }

  /** The condition is true of every step that changes the state. */
  stepInvariant<const I extends string, const E extends FixedEach = None>(
    id: I,
    holds: StepCondition<S, E>,
    ...rest: Rest<S, E>
  ): Model<S, P | I> {
    return this.with("stepInvariant", id, [holds], rest, ofSteps);
  }

  /** Through `map`, each initial state is one of `other`, and each step is one of `other` or changes nothing there. */
  refines<const I extends string, T, const E extends FixedEach = None>(
    id: I,
    other: Model<T, string>,
    map: (state: DeepReadonly<S>, args: ArgsOf<E>) => NoInfer<Given<T>>,
    ...rest: Rest<S, E>
  ): Model<S, P | I> {
    if (other?.kind !== "model" || other.definition.dynamics.isAsync) {
      const given =
        (other as { kind?: string })?.kind === "family" ? "a family. Pass the model that it builds" : show(other);
      const problem = `\`refines\` needs an id, a model or a system, and a mapping; in place of the model it got ${given}.`;
      throw new ModelError("bad-model", problem, new Error());
    }
    return this.with("refines", id, [map], rest, refinementOf(other.definition.dynamics));
  }

  /** The condition is true in some reachable state. The report gives a shortest witness. */
  reachable<const I extends string, const E extends FixedEach = None>(
    id: I,
    goal: Condition<S, E>,
    ...rest: Rest<S, E>
  ): Model<S, P | I> {
    return this.with("reachable", id, [goal], rest);
  }

  /** Every reachable state has an enabled action, or is final. */
  deadlockFree<const I extends string, const E extends FixedEach = None>(
    id: I,
    isFinal?: Condition<S, E>,
    ...rest: Rest<S, E>
  ): Model<S, P | I> {
    return this.with("deadlockFree", id, [isFinal ?? NEVER_FINAL], rest);
  }

  /** Every fair run reaches a state where the condition is true. */
  eventually<const I extends string, const E extends FixedEach = None>(
    id: I,
    goal: Condition<S, E>,
    ...rest: Rest<S, E>
  ): Model<S, P | I> {
    return this.with("eventually", id, [goal], rest);
  }

  /** In every fair run, the condition is true again and again. */
  alwaysEventually<const I extends string, const E extends FixedEach = None>(
    id: I,
    goal: Condition<S, E>,
    ...rest: Rest<S, E>
  ): Model<S, P | I> {
    return this.with("alwaysEventually", id, [goal], rest);
  }

  /** In every fair run, the condition is true from some point on. */
  eventuallyAlways<const I extends string, const E extends FixedEach = None>(
    id: I,
    goal: Condition<S, E>,
    ...rest: Rest<S, E>
  ): Model<S, P | I> {
    return this.with("eventuallyAlways", id, [goal], rest);
  }

  /** In every fair run, whenever the premise is true, the goal is true then or later. */
  leadsTo<const I extends string, const E extends FixedEach = None>(
    id: I,
    premise: Condition<S, E>,
    goal: Condition<S, E>,
    ...rest: Rest<S, E>
  ): Model<S, P | I> {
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

  private amended(
    method: "fairness" | "constraint",
    stray: readonly unknown[],
    amendmentsTo: (dynamics: Dynamics, site: Error) => Partial<Amendments>,
  ): Model<S, P> {
    const { dynamics } = this.definition;
    const site = new Error();
    if (!dynamics.amended) throw notForScenario(method, site);
    const definition = { ...this.definition, dynamics: dynamics.amended(amendmentsTo(dynamics, site)) };
    refuseStray(stray, declaredAt(site, method));
    return new Model(definition, this.unused, { method, name: "", site });
  }

  private with<Q extends string>(
    form: PropertyForm,
    id: string,
    tests: unknown[],
    rest: unknown[],
    meaning?: Meaning,
  ): Model<S, Q> {
    const { dynamics, properties } = this.definition;
    const site = new Error();
    if (meaning && !dynamics.amended) throw notForScenario(form, site);
    const property = defineProperty(form, id, tests, rest, properties, site, meaning);
    const definition = { ...this.definition, properties: [...properties, dynamics.restate?.(property) ?? property] };
    return new Model(definition, this.unused, { method: form, name: id, site });
  }
}

function notForScenario(method: string, site: Error): ModelError {
  const advice = "Its processes are fair and bounded by their own options, and its properties are about states.";
  return new ModelError("is-scenario", `A scenario has no \`${method}\`. ${advice}`, site);
}
