// Which checkpoint may be committed next, and which one recovery starts from.
import type { Intent, Refusal, RunRecord } from "./run.ts";

export interface Link {
  readonly id: string;
  readonly parent: string | null;
}

/**
 * Refuses to finish a checkpoint's step, or one task of it, around an effect whose outcome is unknown. `missed` has
 * the effects that gave this owner no result. They count even once they are settled, for the step went on without.
 */
export function mayFinish(run: RunRecord, missed: readonly Intent[], checkpointOrTask: string): Refusal | null {
  const intent = [...run.open, ...missed].find(({ scope }) => scope.includes(checkpointOrTask));
  return intent ? { refused: "in-doubt", intent } : null;
}

/** Refuses a checkpoint that is not the child of the one committed last. */
export function mayCommit(head: string | null, parent: string | null): Refusal | null {
  return parent === head ? null : { refused: "out-of-order" };
}

/**
 * The head of a run: the newest checkpoint that is the anchor or descends from it. `newer` has every stored
 * checkpoint whose id sorts after the anchor's, newest first. One that does not descend from the anchor belongs to
 * another branch, or was on its way to the store when its writer lost the claim.
 */
export function chooseHead(
  run: RunRecord,
  anchor: string,
  isStored: boolean,
  newer: readonly Link[],
): string | Refusal {
  const line = new Set([anchor]);
  let head = anchor;
  for (const { id, parent } of newer.toReversed()) {
    if (parent === null || !line.has(parent)) continue;
    line.add(id);
    head = id;
  }
  if (isStored || head !== anchor) return head;
  // A store that keeps only the last checkpoint may have moved past the anchor, but only in a call that never ended.
  return (run.call !== null && newer[0]?.id) || { refused: "missing-checkpoint" };
}

/** Whether a run with no checkpoint left may start afresh. With a call or an effect unfinished, it has lost data. */
export function mayRestart(run: RunRecord): boolean {
  return run.call === null && run.open.length === 0;
}
