import { labelOf } from "../../base/show.ts";
import type { Binding, Definition, Dynamics, Stepper, Transition } from "../../model/definition.ts";

export type Successors = (state: unknown) => Transition[];

const MOST_KEPT = 1024;

/** Runs only the bindings that a line of a record may mean, so that the rest of a model costs it nothing. */
export class NamedSuccessors {
  private readonly definition: Definition;
  private readonly stepper: Stepper;
  /** The bindings of each action and each label. */
  private readonly called = new Map<string, number[]>();
  private readonly kept = new Map<string, Successors>();

  constructor(definition: Definition, stepper: Stepper) {
    this.definition = definition;
    this.stepper = stepper;
    stepper.bindings.forEach((binding, index) => {
      for (const name of new Set([binding.action, labelOf(binding)])) {
        if (!this.called.has(name)) this.called.set(name, []);
        this.called.get(name)?.push(index);
      }
    });
  }

  /** Gives at least the steps that are called one of `names` and are `wanted`. A system gives all of its steps. */
  among(names: readonly string[], wanted: (binding: Binding) => boolean): Successors {
    const { definition, stepper, kept } = this;
    if (!definition.dynamics.withActions) return (state) => stepper.successors(state);
    const called = new Set(names.flatMap((name) => this.called.get(name) ?? []));
    const indices = [...called].filter((index) => wanted(stepper.bindings[index])).sort((a, b) => a - b);
    const key = indices.join();
    if (kept.size > MOST_KEPT) kept.clear();
    const successors = kept.get(key) ?? this.restrictedTo(indices);
    kept.set(key, successors);
    return successors;
  }

  private restrictedTo(indices: readonly number[]): Successors {
    const { actions: all, withActions } = this.definition.dynamics as Required<Dynamics>;
    const chosen = new Set(indices);
    let index = 0;
    const actions = all
      .map((action) => ({ ...action, choices: action.choices.filter(() => chosen.has(index++)) }))
      .filter(({ choices }) => choices.length > 0);
    const part = withActions(actions).stepper();
    return (state) => part.successors(state).map((step) => ({ ...step, binding: indices[step.binding] }));
  }
}
