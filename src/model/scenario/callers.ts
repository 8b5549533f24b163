// Reductions for an adapter's processes, each of which is one call of a framework. They rest on what the adapter vouches
// for in its plan, and on its properties not reading a caller's status while that is `running` or `waiting`.
import { BUDGET, type Budget } from "./budgets.ts";
import type { Plan, ProcessPlan } from "./plan.ts";
import type { LifeState, ProcessState } from "./process.ts";

/** Whether a duplicate may start, given the states of all the processes. */
export function mayFollow({ follows }: ProcessPlan, all: readonly ProcessState[]): boolean {
  if (follows === undefined) return true;
  const { status, hasStarted, life, lives } = all[follows.process];
  return status === "running" && life === 0 ? lives[0].history.heard.includes(follows.service) : hasStarted;
}

/** A caller that crashes before it has acted is only slow. */
export function mayCrash({ adapter, crashes }: Plan, { neverCrashes }: ProcessPlan, { history }: LifeState): boolean {
  return crashes > 0 && !neverCrashes && (history.hasActed || !adapter);
}

/** The caller that is between the read and the write of its claim. */
export function claimantAmong(all: readonly ProcessState[]): ProcessState | undefined {
  return all.find(({ status, lives }) => status === "running" && lives[0].history.isClaiming);
}

/** A caller returns within its last step, unless a crash can still come between. */
export function returnsAtOnce({ adapter }: Plan, { status, lives }: ProcessState, { left }: Budget): boolean {
  if (!adapter || status !== "running") return false;
  const { ending, hasActed } = lives[0].history;
  return ending !== undefined && !ending.threw && (left[BUDGET.crashes] === 0 || !hasActed || ending.wantsRetry);
}
