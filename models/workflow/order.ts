// How the steps of a workflow depend on each other.
import type { WorkflowStep } from "./workflow.ts";

/** What it takes to place a step among the others. */
export interface Placed {
  readonly id: string;
  readonly needs: readonly string[];
  readonly approval?: unknown;
}

/** The steps in the file's order, but each after those that it needs. */
export function inOrderOfNeed<S extends Placed>(steps: readonly S[]): Set<S> {
  const byId = new Map(steps.map((step) => [step.id, step]));
  const ordered = new Set<S>();
  const add = (step: S): void => {
    if (ordered.has(step)) return;
    for (const need of step.needs) add(byId.get(need) as S);
    ordered.add(step);
  };
  steps.forEach(add);
  return ordered;
}

/** For each step, those that must be recorded before it, directly or not. */
function ancestorsIn(steps: readonly Placed[]): Map<string, Set<string>> {
  const ancestors = new Map<string, Set<string>>();
  for (const { id, needs } of inOrderOfNeed(steps)) {
    ancestors.set(id, new Set(needs.flatMap((need) => [...(ancestors.get(need) ?? []), need])));
  }
  return ancestors;
}

/** For each step, the approvals that its effect lies behind, its own last. */
export function gatesIn(steps: readonly WorkflowStep[]): Map<string, string[]> {
  const ancestors = ancestorsIn(steps);
  const approvals = new Set(steps.filter((step) => step.approval).map(({ id }) => id));
  return new Map(
    steps.map(({ id, effect, fires }) => {
      const ahead = [...(ancestors.get(id) ?? []), ...(fires === "after-approval" ? [id] : [])];
      return [id, effect === "none" ? [] : ahead.filter((other) => approvals.has(other))];
    }),
  );
}

/** The steps that can go on while another step waits for its approval. */
export function besideApprovals(steps: readonly Placed[]): Placed[] {
  const ancestors = ancestorsIn(steps);
  const isApart = (a: Placed, b: Placed): boolean =>
    a !== b && !ancestors.get(a.id)?.has(b.id) && !ancestors.get(b.id)?.has(a.id);
  return steps.filter((step) => steps.some((other) => other.approval && isApart(step, other)));
}
