// How the steps of a workflow depend on each other.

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
export function ancestorsIn(steps: readonly Placed[]): Map<string, Set<string>> {
  const ancestors = new Map<string, Set<string>>();
  for (const { id, needs } of inOrderOfNeed(steps)) {
    ancestors.set(id, new Set(needs.flatMap((need) => [...(ancestors.get(need) ?? []), need])));
  }
  return ancestors;
}

/** The steps that can go on while another step waits for its approval. */
export function besideApprovals(steps: readonly Placed[]): Placed[] {
  const ancestors = ancestorsIn(steps);
  const isApart = (a: Placed, b: Placed): boolean =>
    a !== b && !ancestors.get(a.id)?.has(b.id) && !ancestors.get(b.id)?.has(a.id);
  return steps.filter((step) => steps.some((other) => other.approval && isApart(step, other)));
}
