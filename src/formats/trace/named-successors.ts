import { labelOf } from "../../base/show.ts";
import type { Binding, Definition, Stepper, Transition } from "../../model/definition.ts";

type Successors = (state: unknown) => Transition[];
export type SuccessorsAmong = (names: readonly string[], wanted: (binding: Binding) => boolean) => Successors;

const MOST_KEPT = 1024;

/**
 * Runs only the bindings that a line of a record may mean, so that the rest of a model costs it nothing. The result
 * gives at least the steps that are called one of `names` and are `wanted`. A system gives all of its steps, and so
 * does a model that takes arguments from the state.
 */
export function namedSuccessors({ dynamics }: Definition, stepper: Stepper): SuccessorsAmong {
  const { actions: all = [], withActions } = dynamics;
  if (!withActions || all.some(({ sources }) => sources.length > 0))
    return (_, wanted) => (state) => stepper.successorsAmong?.(state, wanted) ?? stepper.successors(state);
  /** The bindings of each action and each label. */
  const called = new Map<string, number[]>();
  stepper.bindings.forEach((binding, index) => {
    for (const name of new Set([binding.action, labelOf(binding)])) {
      if (!called.has(name)) called.set(name, []);
      called.get(name)?.push(index);
    }
  });

  const restrictedTo = (indices: readonly number[]): Successors => {
    const chosen = new Set(indices);
    let index = 0;
    const actions = all
      .map((action) => ({ ...action, choices: action.choices.filter(() => chosen.has(index++)) }))
      .filter(({ choices }) => choices.length > 0);
    const part = withActions(actions).stepper();
    return (state) => part.successors(state).map((step) => ({ ...step, binding: indices[step.binding] }));
  };

  const kept = new Map<string, Successors>();
  return (names, wanted) => {
    const named = new Set(names.flatMap((name) => called.get(name) ?? []));
    const indices = [...named].filter((index) => wanted(stepper.bindings[index])).sort((a, b) => a - b);
    const key = indices.join();
    if (kept.size > MOST_KEPT) kept.clear();
    const successors = kept.get(key) ?? restrictedTo(indices);
    kept.set(key, successors);
    return successors;
  };
}
