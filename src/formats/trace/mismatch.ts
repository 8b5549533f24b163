// Says why a model cannot do what a record says. The record may be anyone's, so its text is made printable here.

import type { Difference } from "../../base/compare.ts";
import { nearest } from "../../base/errors.ts";
import { labelOf, show } from "../../base/show.ts";
import { printable } from "../../base/text.ts";
import type { Stepper, Transition } from "../../model/definition.ts";
import { describeDifference } from "./fit.ts";
import type { RecordedStep } from "./recording.ts";

const LISTED = 12;

/** Tells the shortest of some lists of differences. `place` is "the log". */
export function describeClosest(lists: readonly (readonly Difference[])[], place: string): string {
  const fewest = lists.reduce((best, list) => (list.length < best.length ? list : best), lists[0] ?? []);
  const told = fewest.slice(0, 3).map((difference) => describeDifference(difference, place));
  return printable(`${told.join("; ")}.`);
}

/** Says that a step is not among those that are `enabled`, of which it reads no more than it lists. */
export function whyNotEnabled(
  { action, args = {} }: RecordedStep,
  enabled: Iterable<Transition>,
  stepper?: Stepper,
): string {
  const labels = new Set<string>();
  for (const step of enabled) if (labels.add(labelOf(step)).size > LISTED) break;
  const listed = [...labels].slice(0, LISTED).join(", ") + (labels.size > LISTED ? ", …" : "");
  const others = labels.size === 0 ? "No action is enabled there." : `Enabled there: ${listed}.`;
  if (action === undefined) return printable(others);
  return printable(`${misspelling(action, stepper) ?? `${labelOf({ action, args })} is not enabled.`} ${others}`);
}

function misspelling(action: string, stepper: Stepper | undefined): string | undefined {
  const names = [...new Set(stepper?.bindings.map((binding) => binding.action))];
  if (names.length === 0 || names.some((name) => action === name || action.startsWith(`${name}(`))) return undefined;
  const meant = nearest(action, names);
  return `No action called ${show(action)} is enabled${meant === undefined ? "" : `; the nearest name is ${show(meant)}`}.`;
}
