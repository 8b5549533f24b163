// What a worker can read from the store, and how its writes land.
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import type { Branch, State, WorkflowState } from "./state.ts";

export function isSaved(s: State, step: PlannedStep): boolean {
  return s.branches[step.branch].saved > step.position;
}

/** How many steps of a branch a worker takes as done: those saved, and those in its own memory. */
function progress(s: State, worker: number, branch: number): number {
  return Math.max(s.branches[branch].saved, s.workers[worker].ahead[branch]);
}

export function knowsAnswer(s: State, worker: number, step: PlannedStep): boolean {
  return s.approvals[step.id].stored || s.workers[worker].answer === step.id;
}

/** The step of a branch that a worker would run if it read the store now. */
export function readyStep(plan: WorkflowPlan, s: State, worker: number, branch: number): PlannedStep | undefined {
  const step = plan.branches[branch].at(progress(s, worker, branch));
  if (step === undefined) return undefined;
  const { held, claim, owner } = s.branches[branch];
  if (held === step.id || claim === "abandoned" || (claim === "owned" && owner !== worker)) return undefined;
  for (const id of step.needs) {
    const need = plan.step(id);
    if (progress(s, worker, need.branch) <= need.position) return undefined;
  }
  if (!step.approval || knowsAnswer(s, worker, step)) return step;
  // Without an answer it may only ask: for the first time, or again after a crash lost the answer.
  const isPending = s.approvals[step.id].asked || plan.workers.some((other) => s.workers[other].answer === step.id);
  return isPending ? undefined : step;
}

export function hasWork(plan: WorkflowPlan, s: State, worker: number): boolean {
  return plan.branches.some((_, branch) => readyStep(plan, s, worker, branch) !== undefined);
}

/** Idle workers are all alike, so work always goes to the first of them. */
export function firstIdle(plan: WorkflowPlan, s: State): number | undefined {
  return plan.workers.find((worker) => s.workers[worker].next === "idle");
}

export function hasUnsavedRecord(s: State, worker: number): boolean {
  return s.workers[worker].ahead.some((count) => count > 0);
}

export function hasUnsaved(s: State, worker: number): boolean {
  return s.workers[worker].answer !== null || hasUnsavedRecord(s, worker);
}

/** Lands a worker's unsaved records and answer in the store. */
export function landWrites(plan: WorkflowPlan, s: WorkflowState, worker: number): void {
  const me = s.workers[worker];
  if (me.answer !== null) s.approvals[me.answer].stored = true;
  me.answer = null;
  plan.branches.forEach((_, index) => {
    const reach = me.ahead[index];
    if (reach === 0) return;
    const branch = s.branches[index];
    me.ahead[index] = 0;
    branch.saved = Math.max(branch.saved, reach);
    if (branch.held !== null && isSaved(s, plan.step(branch.held))) branch.held = null;
    if (branch.claim === "expired") branch.claim = "free";
  });
  releaseClaims(plan, s, worker);
}

export function hasClaim(s: State, worker: number): boolean {
  return s.branches.some(({ owner }) => owner === worker);
}

/** A worker keeps a claim while it runs the step, and until the step's record is saved. */
export function releaseClaims(plan: WorkflowPlan, s: WorkflowState, worker: number): void {
  if (plan.runtime.claim === "none") return;
  const me = s.workers[worker];
  s.branches.forEach((branch, index) => {
    if (branch.owner !== worker || me.ahead[index] > 0) return;
    const isRunning = me.step !== null && me.next !== "checkpoint" && plan.step(me.step).branch === index;
    if (!isRunning) disown(branch, "free");
  });
}

export function disown(branch: Branch, claim: Exclude<Branch["claim"], "owned">): void {
  branch.claim = claim;
  branch.owner = null;
}

/** The steps that have all they need, and are neither saved nor held. With none, the run has settled. */
export function stuckSteps(plan: WorkflowPlan, s: State): PlannedStep[] {
  return plan.branches.flatMap((chain, branch) => {
    const step = chain.at(s.branches[branch].saved);
    if (step === undefined || s.branches[branch].held === step.id) return [];
    return step.needs.every((id) => isSaved(s, plan.step(id))) ? [step] : [];
  });
}
