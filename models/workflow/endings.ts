// Whether a run still has something to do, and how it has ended.
import { ancestorsIn } from "./order.ts";
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import type { State } from "./state.ts";
import { dueStep, hasUnsaved, headOf, isEdgeTaken, STORE } from "./store.ts";
import type { VisitEdge } from "./visits.ts";

/** The steps that the run has come to, and that have no record. */
export function dueSteps(plan: WorkflowPlan, s: State): PlannedStep[] {
  return plan.branches.flatMap((_, branch) => dueStep(plan, s, STORE, branch) ?? []);
}

/** The steps that the run is waiting on, but for those held for an operator. With none, the run has settled. */
export function stuckSteps(plan: WorkflowPlan, s: State): PlannedStep[] {
  const due = dueSteps(plan, s);
  if (due.length > 0 || !plan.isRouted) return due.filter(({ id, branch }) => s.branches[branch].held !== id);
  if (hasFailed(s)) return [];
  const heads = plan.branches.flatMap((_, branch) => headOf(plan, s, STORE, branch) ?? []);
  return heads.filter((step) => awaitedBy(plan, s, step).length > 0);
}

/**
 * What a join still waits for, if a branch has come to it. A need that only leads up to a missing one is not such a
 * branch: the run went another way after it.
 */
export function awaitedBy(plan: WorkflowPlan, s: State, step: PlannedStep): string[] {
  const isMet = (group: readonly VisitEdge[]): boolean => group.some((edge) => isEdgeTaken(plan, s, STORE, edge));
  return step.ways.flatMap((way) => {
    const met = way.filter(isMet).flat();
    if (met.length === 0) return [];
    const missing = way.filter((group) => !isMet(group)).flatMap((group) => group.map(({ from }) => from));
    const ancestors = ancestorsOf(plan);
    return met.some(({ from }) => !missing.some((id) => ancestors.get(id)?.has(from))) ? missing : [];
  });
}

const ANCESTORS = new WeakMap<WorkflowPlan, ReturnType<typeof ancestorsIn>>();

function ancestorsOf(plan: WorkflowPlan): ReturnType<typeof ancestorsIn> {
  const ancestors = ANCESTORS.get(plan) ?? ancestorsIn(plan.steps);
  ANCESTORS.set(plan, ancestors);
  return ancestors;
}

export function hasFailed(s: State): boolean {
  return s.ending !== null || s.cancelled === true;
}

/** Whether a run has ended, with nothing in flight and nothing left to an operator. */
export function hasEnded(plan: WorkflowPlan, s: State): boolean {
  if (s.late !== null) return false;
  if (plan.workers.some((worker) => s.workers[worker].step !== null || hasUnsaved(s, worker))) return false;
  return dueSteps(plan, s).length === 0;
}
