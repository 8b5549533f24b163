// What a worker can read from the store, and how its writes land.
import { isFailure } from "./flow.ts";
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import type { Branch, Exit, State, WorkflowState } from "./state.ts";
import type { VisitEdge } from "./visits.ts";

/** Who looks: a worker, which also knows its own unsaved records, or `STORE` for what is saved. */
type Reader = number;
export const STORE: Reader = 0;

export function isSaved(s: State, step: PlannedStep): boolean {
  return s.branches[step.branch].saved > step.position;
}

/** Whether a worker's unsaved records say more of a branch than the store does. Where they differ, the store wins. */
function isAhead(plan: WorkflowPlan, s: State, reader: Reader, branch: number): boolean {
  if (reader === STORE || s.workers[reader].ahead[branch] <= s.branches[branch].saved) return false;
  return !plan.isRouted || s.branches[branch].exit === null;
}

/** How many steps of a branch a reader takes as recorded. */
function progress(plan: WorkflowPlan, s: State, reader: Reader, branch: number): number {
  return isAhead(plan, s, reader, branch) ? s.workers[reader].ahead[branch] : s.branches[branch].saved;
}

function exitOf(plan: WorkflowPlan, s: State, reader: Reader, branch: number): Exit {
  if (!plan.isRouted) return null;
  return (isAhead(plan, s, reader, branch) ? s.workers[reader].exits?.[branch] : s.branches[branch].exit) ?? null;
}

export function isEdgeTaken(plan: WorkflowPlan, s: State, reader: Reader, { from, on }: VisitEdge): boolean {
  const { branch, position } = plan.step(from);
  const reach = progress(plan, s, reader, branch);
  if (reach <= position) return false;
  const exit = exitOf(plan, s, reader, branch);
  if (exit === "past") return false;
  const outcome = (reach === position + 1 && exit) || "ok";
  return outcome === on || (on === "ok" && !isFailure(outcome));
}

/** The first step of a branch that has no record, unless the run has left the branch. */
export function headOf(plan: WorkflowPlan, s: State, reader: Reader, branch: number): PlannedStep | undefined {
  return exitOf(plan, s, reader, branch) ? undefined : plan.branches[branch].at(progress(plan, s, reader, branch));
}

/** The head of a branch, if the run has come to it and has not been stopped. */
export function dueStep(plan: WorkflowPlan, s: State, reader: Reader, branch: number): PlannedStep | undefined {
  const step = headOf(plan, s, reader, branch);
  if (step === undefined) return undefined;
  const hasBegun = step.ways.some((way) =>
    way.every((group) => group.some((edge) => isEdgeTaken(plan, s, reader, edge))),
  );
  if (!plan.isRouted) return hasBegun ? step : undefined;
  if (!hasBegun && !(step.handlesCancel && s.cancelled)) return undefined;
  return (s.cancelled && !plan.survivesCancel(step)) || isStopped(plan, s, reader) ? undefined : step;
}

function isStopped(plan: WorkflowPlan, s: State, reader: Reader): boolean {
  if (s.ending === "stopped") return true;
  if (plan.runtime.durability === "sync") return false;
  return plan.branches.some((chain, branch) => {
    if (!isAhead(plan, s, reader, branch)) return false;
    const { endings } = chain[s.workers[reader].ahead[branch] - 1];
    return endings[(exitOf(plan, s, reader, branch) ?? "ok") as keyof typeof endings] === "stopped";
  });
}

export function knowsAnswer(s: State, worker: number, step: PlannedStep): boolean {
  return s.approvals[step.id].stored || s.workers[worker].answer === step.id;
}

/** The step of a branch that a worker would run if it read the store now. */
export function readyStep(plan: WorkflowPlan, s: State, worker: number, branch: number): PlannedStep | undefined {
  const step = dueStep(plan, s, worker, branch);
  if (step === undefined) return undefined;
  const { held, claim, owner } = s.branches[branch];
  if (held === step.id || claim === "abandoned" || (claim === "owned" && owner !== worker)) return undefined;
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
  plan.branches.forEach((chain, index) => {
    const reach = me.ahead[index];
    if (reach === 0) return;
    const branch = s.branches[index];
    if (isAhead(plan, s, worker, index)) {
      if (plan.isRouted) noteOutcome(s, chain[reach - 1], exitOf(plan, s, worker, index));
      branch.saved = reach;
    }
    me.ahead[index] = 0;
    if (plan.isRouted) (me.exits as Exit[])[index] = null;
    if (branch.held !== null && isSaved(s, plan.step(branch.held))) branch.held = null;
    if (branch.claim === "expired") branch.claim = "free";
  });
  releaseClaims(plan, s, worker);
}

function noteOutcome(s: WorkflowState, step: PlannedStep, exit: Exit): void {
  s.branches[step.branch].exit = exit;
  const ending = step.endings[(exit ?? "ok") as keyof typeof step.endings];
  if (ending && s.ending !== "stopped") s.ending = ending;
  const { failedUndos = {} } = s;
  if (step.undoes && (exit === "error" || exit === "timeout")) failedUndos[step.of] = true;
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
