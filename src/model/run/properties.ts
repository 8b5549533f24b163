// What a run says about a property that one state or one step can settle.

import { copyOf } from "../../base/values.ts";
import { casesOf, isAboutSteps, type Predicate, type Property, type Stepper, type Transition } from "../definition.ts";
import { thrownBy } from "../model-error.ts";
import type { Run } from "./replay.ts";

/** Whether a state violates an invariant, is a deadlock, or is a witness for `reachable`. */
export function settles(stepper: Stepper, property: Property, state: unknown): boolean {
  const { form, predicate } = property;
  if (isAboutSteps(property)) return false;
  if (form !== "invariant" && stepper.isOutside?.(state)) return false;
  if (form === "reachable") return stepper.test(predicate, state);
  return !stepper.test(predicate, state) && (form !== "deadlockFree" || stepper.successors(state).length === 0);
}

/** The same for a run's state with this number, or for the step into it. */
export function settlesAt(stepper: Stepper, property: Property, { states, transitions }: Run, number: number): boolean {
  if (!isAboutSteps(property)) return settles(stepper, property, states[number]);
  if (number > 0) return breaksStep(stepper, property.predicate, states[number - 1], transitions[number - 1]);
  return casesOf(property).some(({ initially }) => initially && !stepper.test(initially, states[0]));
}

/** The number of the first state at which a run settles a property, or -1. */
export function whereSettled(stepper: Stepper, property: Property, run: Run): number {
  return run.states.findIndex((_, number) => settlesAt(stepper, property, run, number));
}

/** A step that changes nothing breaks no predicate. */
export function breaksStep(stepper: Stepper, predicate: Predicate, before: unknown, step: Transition): boolean {
  return stepper.key(before) !== stepper.key(step.state) && stepper.testStep?.(predicate, before, step) === false;
}

/** Of a property with `each`, the first case that the end of a run settles. */
export function caseSettledBy(stepper: Stepper, property: Property, run: Run): Property {
  return property.cases?.find((each) => settlesAt(stepper, each, run, run.transitions.length)) ?? property;
}

/** What is wrong at the end of a run. The user's functions get copies of its states. */
export function explanationOf(
  stepper: Stepper,
  { form, explain, explainRun, predicate }: Property,
  states: readonly unknown[],
): string | undefined {
  if (explain === undefined)
    return form === "deadlockFree" ? "no action is enabled" : explainRun?.(copyOf(states.slice(-2)));
  const state = states.at(-1);
  try {
    return String(stepper.show ? stepper.show(state, predicate.owner, explain) : explain(copyOf(state)));
  } catch (thrown) {
    throw thrownBy(`${predicate.owner}, in \`explain\`,`, thrown, predicate.site);
  }
}
