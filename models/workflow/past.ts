// Forgets which way a run went once nothing depends on it. Otherwise each choice in a row would double the states.
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import type { State, WorkflowState } from "./state.ts";
import { headOf, isEdgeTaken, isSaved, STORE } from "./store.ts";
import { canRunTwice } from "./workflow.ts";

/** Marks as `past` each branch that will never run again, and that no step is still waiting to follow. */
export function forgetBranches(plan: WorkflowPlan, s: WorkflowState): void {
  if (!plan.isRouted || plan.branches.length === 1) return;
  const firesAgain = plan.runtime.recovery === "replay" || canRunTwice(plan.workflow);
  plan.branches.forEach((chain, index) => {
    const branch = s.branches[index];
    if (branch.exit === "past") return;
    const isSpent = isOver(plan, s, index) ? isFollowedUp(plan, s, chain) : isPassedBy(plan, s, chain[0]);
    if (!isSpent || isInUse(plan, s, index)) return;
    Object.assign(branch, { exit: "past", saved: chain.length, intended: 0 });
    if (!firesAgain && !chain.some(({ tombstone }) => tombstone)) branch.fired = 0;
  });
}

function isOver(plan: WorkflowPlan, s: State, branch: number): boolean {
  return headOf(plan, s, STORE, branch) === undefined;
}

/** Whether every step that a branch has led to has a record. */
function isFollowedUp(plan: WorkflowPlan, s: State, chain: readonly PlannedStep[]): boolean {
  const awaits = (follower: PlannedStep, step: PlannedStep): boolean =>
    !isSaved(s, follower) &&
    follower.ways.flat(2).some((edge) => edge.from === step.id && isEdgeTaken(plan, s, STORE, edge));
  return !chain.some((step) => plan.followersOf(step).some((follower) => awaits(follower, step)));
}

/** Whether every step that could have led to the start of a branch has gone another way. */
function isPassedBy(plan: WorkflowPlan, s: State, first: PlannedStep): boolean {
  if (first.handlesCancel || first.ways.some((way) => way.length === 0) || isSaved(s, first)) return false;
  return first.ways.flat(2).every((edge) => {
    const source = plan.step(edge.from);
    return (isSaved(s, source) || isOver(plan, s, source.branch)) && !isEdgeTaken(plan, s, STORE, edge);
  });
}

function isInUse(plan: WorkflowPlan, s: State, branch: number): boolean {
  const isOnIt = (id: string | null = null): boolean => id !== null && plan.step(id).branch === branch;
  if (isOnIt(s.late) || s.branches[branch].held !== null) return true;
  return plan.workers.some((worker) => isOnIt(s.workers[worker].step) || s.workers[worker].ahead[branch] > 0);
}
