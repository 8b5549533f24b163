// Leaves out orders of events that can change no verdict, so that the states grow in proportion to a workflow's length.
// Every run of the lean model is a run of the whole one, state for state.
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import type { State } from "./state.ts";
import { isSaved } from "./store.ts";
import { effectOf } from "./world.ts";

export interface LeanShortcuts {
  /** Whether no worker may begin a step until a straggler has finished. */
  holdsBack(s: State): boolean;
  /** Whether to try a spare answer on this question. */
  mayBeMisread(id: string): boolean;
}

export const NO_SHORTCUTS: LeanShortcuts = { holdsBack: () => false, mayBeMisread: () => true };

/** Gives nothing for a workflow that is too simple to gain by them. */
export function shortcutsFor(plan: WorkflowPlan): LeanShortcuts | undefined {
  const promptly = new Set(plan.steps.filter((step) => canFinishPromptly(plan, step)));
  const shielded = new Set(plan.approvals.filter((step) => isShielded(plan, step)).map(({ id }) => id));
  const straggles = plan.workers.length > 1 || plan.steps.some(({ timeout }) => timeout !== undefined);
  if (shielded.size === 0 && !(straggles && promptly.size > 0)) return undefined;

  const isOvertaken = (s: State, step: PlannedStep): boolean =>
    promptly.has(step) && isSaved(s, step) && plan.followersOf(step).some((follower) => isSaved(s, follower));
  const lags = (s: State, worker: number): boolean => {
    const { step, ahead } = s.workers[worker];
    if (step !== null && isOvertaken(s, plan.step(step))) return true;
    if (plan.runtime.durability !== "async") return false;
    return ahead.some((reach, branch) => reach > 0 && isOvertaken(s, plan.branches[branch][reach - 1]));
  };
  const isLate = (s: State): boolean => plan.isRouted && s.late !== null && isOvertaken(s, plan.step(s.late ?? null));
  return {
    holdsBack: (s) => straggles && (isLate(s) || plan.workers.some((worker) => lags(s, worker))),
    mayBeMisread: (id) => !shielded.has(id),
  };
}

/**
 * A worker or a late attempt that is still at a step when the next has been recorded can only fire that step again, and
 * may as well do so now. When it does matters only to an undo, a loop, a replay, or a key that later retries can age.
 */
function canFinishPromptly(plan: WorkflowPlan, step: PlannedStep): boolean {
  const { undoable, resent } = plan.world;
  if (plan.runtime.recovery === "replay" || plan.followersOf(step).length === 0) return false;
  if (step.undoes || undoable.includes(effectOf(step)) || resent.includes(effectOf(step))) return false;
  return !(plan.isRouted && plan.keyed.includes(step));
}

/** Whatever lies behind this question also lies behind an earlier one that a copy of an answer can open. */
function isShielded(plan: WorkflowPlan, step: PlannedStep): boolean {
  const { deliveries, answers } = plan.runtime;
  if (
    deliveries === 1 ||
    answers === "by-id" ||
    plan.steps.some(({ maxVisits, unapproved }) => maxVisits || unapproved)
  ) {
    return false;
  }
  const before = (of: PlannedStep): PlannedStep[] =>
    plan
      .gatesOf(of)
      .filter(({ id, isRequired }) => isRequired && id !== of.id)
      .map(({ id }) => plan.step(id));
  return plan.flow.main.has(step.of) && before(step).some((earlier) => before(earlier).length > 0);
}
