// Checks a lasso from the definitions, on plain values, sharing nothing with the search that found it.

import { labelOf } from "../../base/show.ts";
import type { Binding, Duty, Property, Stepper } from "../definition.ts";
import type { Run } from "./replay.ts";

/** A binding's own fairness, and that of its groups. `key` must be that binding's alone. */
export function dutiesOf(binding: Binding, key: number | string): Duty[] {
  const own = binding.fair ? [{ key: String(key), kind: binding.fair, label: labelOf(binding) }] : [];
  return [...own, ...(binding.groups ?? [])];
}

export function isFair({ fair, groups }: Binding): boolean {
  return fair !== undefined || groups !== undefined;
}

/** Whether the endless run, which repeats from state number `loop`, breaks a liveness property that has no cases. */
export function breaks(
  stepper: Stepper,
  { form, predicate, premise }: Property,
  { states }: Run,
  loop: number,
): boolean {
  const good = states.map((state) => stepper.test(predicate, state));
  const lastGood = good.lastIndexOf(true);
  if (form === "eventually") return lastGood < 0;
  if (form === "eventuallyAlways") return good.includes(false, loop);
  if (lastGood >= loop) return false;
  return premise === undefined || states.some((state, number) => number > lastGood && stepper.test(premise, state));
}

/** Sentences that say why the endless run is fair. Gives nothing if it is not, or if its loop does not close. */
export function whyFair(stepper: Stepper, { states, transitions }: Run, loop: number): string[] | undefined {
  const { bindings } = stepper;
  const last = transitions.length;
  if (stepper.key(states[loop]) !== stepper.key(states[last]) || stepper.isOutside?.(states[last])) return undefined;
  const cycle = states.slice(loop, Math.max(last, loop + 1));
  const movesAt = cycle.map((state) => {
    const key = stepper.key(state);
    return stepper.successors(state).flatMap((next) => (stepper.key(next.state) === key ? [] : [next.binding]));
  });
  const placeOf = (binding: number): number => bindings[binding].template ?? binding;
  const enabled = [...new Set(movesAt.flat())].sort((a, b) => placeOf(a) - placeOf(b));
  const dutiesIn = (some: readonly number[]): Map<string, Duty> =>
    new Map(some.flatMap((binding) => dutiesOf(bindings[binding], binding)).map((duty) => [duty.key, duty]));
  const duties = dutiesIn(enabled);
  const unfair = enabled.filter((binding) => !isFair(bindings[binding]));
  if (loop === last) return duties.size > 0 ? undefined : whyItMayStop(bindings, unfair);

  const taken = new Set<number>();
  const metAt = new Map<string, number>();
  for (let step = last; step > loop; step--) {
    if (stepper.key(states[step - 1]) === stepper.key(states[step])) continue;
    const { binding } = transitions[step - 1];
    taken.add(binding);
    for (const key of dutiesIn([binding]).keys()) metAt.set(key, step);
  }
  const dutiesAt = movesAt.map(dutiesIn);
  const reasons: string[] = [];
  for (const { key, kind, label } of duties.values()) {
    const subject = `${label} is ${kind}ly fair`;
    const gap = dutiesAt.findIndex((here) => !here.has(key));
    if (metAt.has(key)) reasons.push(`${subject}, and is taken at step ${metAt.get(key)}.`);
    else if (kind === "weak" && gap >= 0) {
      reasons.push(`${subject}, but is disabled before step ${loop + gap + 1}, so it need never be taken.`);
    } else return undefined;
  }
  const skipped = unfair.filter((binding) => !taken.has(binding));
  if (skipped.length > 0) reasons.push(`Nothing forces ${listed(bindings, skipped)}: not fair.`);
  return reasons.length > 0 ? reasons : ["No fair action is enabled in the loop."];
}

function whyItMayStop(bindings: readonly Binding[], enabled: readonly number[]): string[] {
  if (enabled.length === 0) return ["No action can change this state."];
  const reason = `No fair action is enabled here, and nothing forces ${listed(bindings, enabled)}.`;
  if (bindings.some(isFair)) return [reason];
  return [
    reason,
    'The model has no fair action. Give `fair: "weak"` to each action that is sure to happen in the end.',
  ];
}

function listed(bindings: readonly Binding[], chosen: readonly number[]): string {
  const labels = chosen.slice(0, 6).map((binding) => labelOf(bindings[binding]));
  return labels.join(", ") + (chosen.length > labels.length ? ` or ${chosen.length - labels.length} more` : "");
}
