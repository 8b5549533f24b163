import { CONTROL, type IndexRange, type VisitedArrays, withOneShape } from "./arrays.ts";
import type { Inserter } from "./inserter.ts";

/** Each thread takes whole shares of the table, clears them, and enters the states. One thread does those that are left. */
export interface RehashJob {
  readonly kind: "rehash" | "finish";
  readonly arrays: VisitedArrays;
  readonly states: readonly IndexRange[];
  readonly shares: number;
}

/** Works on a job until no share is left. Gives the states whose probes ran past the end of a share. */
export function rehash(inserter: Inserter, { kind, arrays: posted, states, shares }: RehashJob): IndexRange[] {
  const arrays = withOneShape(posted);
  const { slots, size } = arrays.table;
  const left: IndexRange[] = [];
  for (;;) {
    const share = Atomics.add(arrays.control, CONTROL.cursor, 1);
    if (share >= shares) return left;
    const [low, high] = [share, share + 1].map((bound) => Math.floor((bound * size) / shares));
    // Clearing the new part too means that each fresh page is written first, and so faults once rather than twice.
    if (kind === "rehash") slots.fill(0, low, high);
    for (const [from, to] of states) {
      for (const index of inserter.place(arrays, from, to, low, high)) left.push([index, index + 1]);
    }
  }
}
