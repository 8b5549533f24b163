// What one state says about a property.

import { copyOf } from "../../base/values.ts";
import type { Property, Stepper } from "../definition.ts";
import { thrownBy } from "../model-error.ts";

/** Whether a state violates an invariant, is a deadlock, or is a witness for `reachable`. */
export function settles(stepper: Stepper, { form, predicate }: Property, state: unknown): boolean {
  if (form === "reachable") return stepper.test(predicate, state);
  return !stepper.test(predicate, state) && (form !== "deadlockFree" || stepper.successors(state).length === 0);
}

/** What a property's `explain` says of a state, which it gets a copy of. */
export function explanationOf(
  stepper: Stepper,
  { form, explain, predicate }: Property,
  state: unknown,
): string | undefined {
  if (explain === undefined) return form === "deadlockFree" ? "no action is enabled" : undefined;
  try {
    return String(stepper.show ? stepper.show(state, predicate.owner, explain) : explain(copyOf(state)));
  } catch (thrown) {
    throw thrownBy(`${predicate.owner}, in \`explain\`,`, thrown, predicate.site);
  }
}
