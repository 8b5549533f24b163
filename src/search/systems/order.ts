// A path is a list of positions among successors, so every thread and every replay must have those in one order.
import { show } from "../../base/show.ts";
import type { Transition } from "../../model/definition.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import { dependsOnOrder } from "./duplicates.ts";
import type { FoundState, StoredStates } from "./states.ts";

/**
 * One thread expands this many states, and keeps their successors in the order that `next` gives. After that, which copy
 * of a state is stored is a race, and a Set in it may be in any order. So successors are sorted, and reports agree.
 */
export const EARLY_STATES = 2048;

export function sortSuccessors({ labels: { compare } }: SystemStepper, found: FoundState[]): FoundState[] {
  const order = (one: FoundState, other: FoundState): number =>
    compare(one.binding, other.binding) || one.a - other.a || one.b - other.b;
  for (let at = 1; at < found.length; at++) if (order(found[at - 1], found[at]) > 0) return found.sort(order);
  return found;
}

/**
 * A replay may reach a state whose Set is in another order than that of its duplicate, which the search expanded. If
 * `next` goes through that Set, its successors come in another order too.
 */
export function inSearchOrder(system: SystemStepper, states: StoredStates, state: unknown): Transition[] {
  const transitions = system.successors(state);
  states.open(0);
  const { a, b, order } = states.hashed(state, -1, 0);
  const number = states.numberAt(a, b);
  if (states.recordOf(number) === 0) return transitions;
  const stored = states.at(number);
  const ordered =
    states.hashed(stored, -1, 0).order === order ? transitions : orderedLike(system, stored, state, transitions);
  if (number < EARLY_STATES) return ordered;
  const found = ordered.map((each, position) => states.hashed(each.state, each.binding, position));
  return sortSuccessors(system, found).map(({ position }) => ordered[position]);
}

function orderedLike(system: SystemStepper, stored: unknown, state: unknown, transitions: Transition[]): Transition[] {
  if (system.trialOf(stored).run() !== system.trialOf(state).run()) {
    if (show(stored) === show(state)) return transitions;
    throw dependsOnOrder("`next`", system.site, stored, state);
  }
  const keyOf = (transition: Transition): string => `${transition.binding} ${system.key(transition.state)}`;
  const own = new Map(transitions.map((transition) => [keyOf(transition), transition]));
  return system.successors(stored).map((each) => own.get(keyOf(each)) ?? each);
}
