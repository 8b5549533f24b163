// The world outside the store: which effects have reached it, and how old their keys are.
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import type { State, WorkflowState } from "./state.ts";
import { isSaved } from "./store.ts";
import { hasLapsingKey, hasStableKey } from "./workflow.ts";

export function hasFired(s: State, step: PlannedStep): boolean {
  return s.branches[step.branch].fired > step.position;
}

export function keyAgeOf(s: State, step: PlannedStep): number {
  return s.keys.find((key) => key.step === step.id)?.age ?? 0;
}

export function hasLapsed(plan: WorkflowPlan, s: State, step: PlannedStep): boolean {
  return hasLapsingKey(step) && keyAgeOf(s, step) === plan.lapseOf(step);
}

/** A step's effect reaches its receiver, which drops a repeat while it remembers the key. */
export function deliver(plan: WorkflowPlan, s: WorkflowState, step: PlannedStep): void {
  if (!hasFired(s, step)) s.branches[step.branch].fired = step.position + 1;
  else if (!hasStableKey(step) || hasLapsed(plan, s, step)) s.repeated = step.id;
}

/** A wait of the longest length allowed passes for these keys. A shorter one could only make fewer of them lapse. */
export function passTime(plan: WorkflowPlan, s: WorkflowState, wait: string, keys = plan.keyed): void {
  const ticks = plan.ticksIn(wait);
  if (ticks === 0 || keys.length === 0) return;
  forgetKeys(plan, s);
  for (const step of keys) {
    if (!canAge(plan, s, step)) continue;
    const aged = { step: step.id, age: Math.min(keyAgeOf(s, step) + ticks, plan.lapseOf(step)) };
    s.keys = [...s.keys.filter((key) => key.step !== step.id), aged].sort((a, b) => (a.step < b.step ? -1 : 1));
  }
}

export function canAge(plan: WorkflowPlan, s: State, step: PlannedStep): boolean {
  return maySendAgain(plan, s, step) && hasFired(s, step) && !hasLapsed(plan, s, step);
}

/** Drops the ages that can no longer matter, so that runs which differ only in their past meet in one state. */
export function forgetKeys(plan: WorkflowPlan, s: WorkflowState): void {
  if (s.keys.length > 0) s.keys = s.keys.filter((key) => maySendAgain(plan, s, plan.step(key.step)));
}

function maySendAgain(plan: WorkflowPlan, s: State, step: PlannedStep): boolean {
  if (plan.runtime.recovery === "replay" || !isSaved(s, step)) return true;
  return plan.workers.some((worker) => s.workers[worker].step === step.id);
}
