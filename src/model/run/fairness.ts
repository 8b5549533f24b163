// Checks a lasso from the definitions, on plain values, sharing nothing with the search that found it.

import { labelOf } from "../../base/show.ts";
import type { Binding, Property, Stepper } from "../definition.ts";
import type { Run } from "./replay.ts";

/** Whether the endless run, which repeats from state number `loop`, breaks a liveness property. */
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
  const last = transitions.length;
  if (stepper.key(states[loop]) !== stepper.key(states[last])) return undefined;
  const cycle = states.slice(loop, Math.max(last, loop + 1));
  const movesAt = cycle.map((state) => {
    const key = stepper.key(state);
    return stepper.successors(state).flatMap((next) => (stepper.key(next.state) === key ? [] : [next.binding]));
  });
  const enabled = [...new Set(movesAt.flat())].sort((a, b) => a - b);
  const fair = enabled.filter((binding) => stepper.bindings[binding].fair);
  const unfair = enabled.filter((binding) => !stepper.bindings[binding].fair);
  if (loop === last) return fair.length > 0 ? undefined : whyItMayStop(stepper.bindings, unfair);

  const taken = new Map<number, number>();
  for (let step = last; step > loop; step--) {
    const moved = stepper.key(states[step - 1]) !== stepper.key(states[step]);
    if (moved) taken.set(transitions[step - 1].binding, step);
  }
  const reasons: string[] = [];
  for (const binding of fair) {
    const { fair: fairness } = stepper.bindings[binding];
    const subject = `${labelOf(stepper.bindings[binding])} is ${fairness}ly fair`;
    const gap = movesAt.findIndex((moves) => !moves.includes(binding));
    if (taken.has(binding)) reasons.push(`${subject}, and is taken at step ${taken.get(binding)}.`);
    else if (fairness === "weak" && gap >= 0) {
      reasons.push(`${subject}, but is disabled before step ${loop + gap + 1}, so it need never be taken.`);
    } else return undefined;
  }
  const skipped = unfair.filter((binding) => !taken.has(binding));
  if (skipped.length > 0) reasons.push(`Nothing forces ${listed(stepper.bindings, skipped)}: not fair.`);
  return reasons.length > 0 ? reasons : ["No fair action is enabled in the loop."];
}

function whyItMayStop(bindings: readonly Binding[], enabled: readonly number[]): string[] {
  if (enabled.length === 0) return ["No action can change this state."];
  const reason = `No fair action is enabled here, and nothing forces ${listed(bindings, enabled)}.`;
  if (bindings.some(({ fair }) => fair)) return [reason];
  return [
    reason,
    'The model has no fair action. Give `fair: "weak"` to each action that is sure to happen in the end.',
  ];
}

function listed(bindings: readonly Binding[], chosen: readonly number[]): string {
  const labels = chosen.slice(0, 6).map((binding) => labelOf(bindings[binding]));
  return labels.join(", ") + (chosen.length > labels.length ? ` or ${chosen.length - labels.length} more` : "");
}
