// Lists of steps, in a sentence.
import { type Duration, FOREVER, inWords } from "../../../models/workflow/duration.ts";
import type { WorkflowStep } from "../../../models/workflow/workflow.ts";

const MOST_NAMED = 6;

/** "a, b and c". A long list is cut short in the middle. */
export function listed(names: readonly string[]): string {
  const shown =
    names.length > MOST_NAMED ? [...names.slice(0, 3), `${names.length - 4} more`, ...names.slice(-1)] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}

function namesOf(steps: readonly WorkflowStep[]): string {
  return listed(steps.map(({ id }) => id));
}

/** Such as "3 for a and b; 1 for c". It leaves out the steps that have no value. */
export function byValue(steps: readonly WorkflowStep[], wordsOf: (step: WorkflowStep) => string | undefined): string {
  const values = [...new Set(steps.map(wordsOf))].filter((value) => value !== undefined);
  return values.map((value) => `${value} for ${namesOf(steps.filter((step) => wordsOf(step) === value))}`).join("; ");
}

/** Such as "3 days for a and b; 1 hour for c". It leaves out the steps that have no bound. */
export function byDuration(
  steps: readonly WorkflowStep[],
  durationOf: (step: WorkflowStep) => Duration | undefined,
): string {
  return byValue(steps, (step) => {
    const duration = durationOf(step) ?? FOREVER;
    return duration === FOREVER ? undefined : inWords(duration);
  });
}

/** A sentence about the steps that pass a test, if any does. */
export function aboutSteps(
  steps: readonly WorkflowStep[],
  test: (step: WorkflowStep) => unknown,
  say: (names: string, chosen: WorkflowStep[]) => string,
): string[] {
  const chosen = steps.filter(test);
  return chosen.length > 0 ? [say(namesOf(chosen), chosen)] : [];
}
