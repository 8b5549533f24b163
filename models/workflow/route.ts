// The order of a worker's actions within one step:
//
//   read → claim (read-path) → intend or hold → fire → claim (write-path) → park, or choose → record → checkpoint
//
// The runtime and the step decide which of them are left out.
import { forgetKeys } from "./effects.ts";
import { forgetBranches } from "./past.ts";
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import type { Exit, State, WorkerPhase, WorkflowState } from "./state.ts";
import { knowsAnswer, releaseClaims } from "./store.ts";
import { firesOutside } from "./workflow.ts";

/** How a step ends whose question has been settled without a yes. */
function refusalOf(plan: WorkflowPlan, s: State, step: PlannedStep): Exit {
  const refusal = plan.isRouted && step.approval ? s.approvals[step.id].refusal : null;
  return refusal === "rejected" || refusal === "unanswered" ? refusal : null;
}

/** Whether this pass through a step runs the code that has its effect. */
export function reachesEffect(plan: WorkflowPlan, s: State, step: PlannedStep, waits: boolean): boolean {
  if (!step.approval || step.fires === "after-approval") return !waits && refusalOf(plan, s, step) === null;
  return plan.runtime.reenters || !s.approvals[step.id].parked;
}

/** A worker acts on what the store says of a step now. It does not look again, unless it claims the step first. */
export function enter(
  plan: WorkflowPlan,
  s: WorkflowState,
  worker: number,
  step: PlannedStep,
  isClaimed: boolean,
): void {
  const { claim, inDoubt } = plan.runtime;
  const me = s.workers[worker];
  const waits = step.approval !== false && !knowsAnswer(s, worker, step);
  const fires = firesOutside(step) && reachesEffect(plan, s, step, waits);
  me.step = step.id;
  me.waits = waits;
  if (plan.isRouted) me.outcome = refusalOf(plan, s, step);
  if (claim === "read-path" && !isClaimed && (fires || !waits)) me.next = "claim";
  else if (!fires) me.next = afterEffect(plan, waits);
  else if (inDoubt === "retry") me.next = "fire";
  else me.next = s.branches[step.branch].intended > step.position ? "hold" : "intend";
}

export function afterEffect(plan: WorkflowPlan, waits: boolean): WorkerPhase {
  if (waits) return "park";
  return plan.runtime.claim === "write-path" ? "claim" : "record";
}

/** A worker is done with its step, one way or another, and will read the store again. */
export function leave(plan: WorkflowPlan, s: WorkflowState, worker: number): void {
  const me = s.workers[worker];
  me.next = "read";
  me.step = null;
  me.waits = false;
  if (plan.isRouted) Object.assign(me, { outcome: null, retries: 0 });
  releaseClaims(plan, s, worker);
  forgetBranches(plan, s);
  forgetKeys(plan, s);
}
