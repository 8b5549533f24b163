// The world outside the store: which effects have reached it, and how old their keys are.
import type { Outcome } from "./flow.ts";
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import type { State, WorkflowState } from "./state.ts";
import { isSaved } from "./store.ts";
import { hasLapsingKey, hasStableKey } from "./workflow.ts";
import { effectOf } from "./world.ts";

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
  if (isBarred(plan, s, step)) return;
  if (hasFired(s, step)) {
    if (hasStableKey(step) && !hasLapsed(plan, s, step)) return;
    s.repeated = step.id;
  } else {
    s.branches[step.branch].fired = step.position + 1;
    if (plan.isRouted) s.landed = step.id;
  }
  if (plan.isRouted) takeEffect(plan, s, step);
}

/** Whether an undo has left a tombstone, by which the receiver knows to drop this effect. */
export function isBarred(plan: WorkflowPlan, s: State, step: PlannedStep): boolean {
  return plan.isRouted && plan.world.tombstonesOf(step.id).some((undo) => hasFired(s, plan.step(undo)));
}

/** A key that can lapse is taken to have lapsed between two visits, since no state holds its age for that long. */
function takeEffect({ world }: WorkflowPlan, s: WorkflowState, step: PlannedStep): void {
  const { standing = {}, sent = {} } = s;
  const effect = effectOf(step);
  if (world.resent.includes(effect)) {
    if (sent[effect] && (!hasStableKey(step) || hasLapsingKey(step))) s.repeated = step.id;
    sent[effect] = true;
  }
  const markRounds = (of: string, hasLanded: boolean): void => {
    for (const { id, visit } of world.rounds) if (effectOf(visit) === of) sent[id] = hasLanded;
  };
  markRounds(effect, true);
  if (world.undoable.includes(effect)) standing[effect] = true;
  for (const undone of world.undoneBy(step.id)) {
    standing[undone] = false;
    if (world.resent.includes(undone)) sent[undone] = false;
    markRounds(undone, false);
  }
}

/** The effect's reply has arrived, so the next visit of a loop that means to go round sends a new one. */
export function confirm({ world }: WorkflowPlan, s: WorkflowState, step: PlannedStep): void {
  if (world.renewed.includes(effectOf(step))) (s.sent as Record<string, boolean>)[effectOf(step)] = false;
}

/** A route back that only an error leads to repeats what the round has sent, even what was confirmed. */
export function goRound({ world }: WorkflowPlan, s: WorkflowState, step: PlannedStep, outcome: Outcome): void {
  if (world.rounds.length === 0) return;
  const { sent = {} } = s;
  const { retried, closed } = world.roundsAfter(step, outcome);
  for (const { id, visit } of retried) sent[effectOf(visit)] ||= sent[id];
  for (const { id } of closed) sent[id] = false;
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
  if (plan.runtime.recovery === "replay" || !isSaved(s, step) || (plan.isRouted && s.late === step.id)) return true;
  return plan.workers.some((worker) => s.workers[worker].step === step.id);
}
