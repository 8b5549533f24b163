// The world outside the store: which effects have reached it, and how old their keys are.
import type { Plan, PlannedStep } from "./plan.ts";
import type { State, WorkflowState } from "./state.ts";
import { isSaved } from "./store.ts";
import { hasLapsingKey } from "./workflow.ts";

export function hasFired(s: State, step: PlannedStep): boolean {
  return s.branches[step.branch].fired > step.position;
}

export function hasLapsed(plan: Plan, s: State, step: PlannedStep): boolean {
  return hasLapsingKey(step) && s.keyAges[step.id] === plan.lapseOf(step);
}

/** A step's effect reaches its receiver, which drops a repeat while it remembers the key. */
export function deliver(plan: Plan, s: WorkflowState, step: PlannedStep): void {
  if (!hasFired(s, step)) s.branches[step.branch].fired = step.position + 1;
  else if (step.effect !== "keyed" || hasLapsed(plan, s, step)) s.repeated = step.id;
}

/** A wait of the longest length allowed passes for these keys. A shorter one could only make fewer of them lapse. */
export function passTime(plan: Plan, s: WorkflowState, wait: string, keys = plan.keyed): void {
  for (const step of keys) {
    if (!hasFired(s, step) || !maySendAgain(plan, s, step)) continue;
    s.keyAges[step.id] = Math.min(s.keyAges[step.id] + plan.ticksIn(wait), plan.lapseOf(step));
  }
}

/** Drops the ages that can no longer matter, so that runs which differ only in their past meet in one state. */
export function forgetKeys(plan: Plan, s: WorkflowState): void {
  for (const step of plan.keyed) {
    if (s.keyAges[step.id] > 0 && !maySendAgain(plan, s, step)) s.keyAges[step.id] = 0;
  }
}

function maySendAgain(plan: Plan, s: State, step: PlannedStep): boolean {
  if (plan.runtime.recovery === "replay" || !isSaved(s, step)) return true;
  return plan.workers.some((worker) => s.workers[worker].step === step.id);
}
