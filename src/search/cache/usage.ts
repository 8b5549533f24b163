import type { CallbackTally } from "../../model/meter.ts";
import type { ObjectLayout } from "../../model/schema/checks/parts.ts";
import type { Speculation } from "../../model/schema/checks/results.ts";
import { type Cell, type FieldLayout, forEachCell, maskOf } from "../../model/schema/layout.ts";
import type { RuleOffer } from "../../model/schema/rules.ts";

/** How a callback used a state. A pure function that read the same values would do the same, whatever the rest is. */
export interface Footprint {
  /** The answer of the predicate or the guard. */
  holds: boolean;
  /** A template's answer. */
  offers: readonly RuleOffer[];
  /** The cells that were read, in order, and all their bits. */
  readonly reads: Cell[];
  readonly seen: Int32Array;
  /** The slots that it assumes not to exist. */
  readonly absences: Set<string>;
  /** The bits that an action assigned to, and the state that it left. */
  readonly written: Int32Array;
  readonly successor: Int32Array;
  /** The objects that it got hold of, and the names that it read but they lack. */
  readonly objects: ObjectLayout[];
  readonly missing: [target: object, key: string | symbol][];
  /** Whether it put an object into the state, or may have changed the order of one's keys. */
  storesObject: boolean;
  /** Whether it went through the members of a set, and the tests that it ran on members that may not be there. */
  hasOrder: boolean;
  readonly speculations: Speculation[];
  /** Whether some use of the state could not be seen. */
  isSpoiled: boolean;
}

/** Adds the fields of the state that a footprint read to a callback's tally. */
export function noteReads({ reads }: CallbackTally, root: FieldLayout, { seen, objects }: Footprint): void {
  for (const [name, field] of root.kind === "struct" ? root.fields : []) {
    let isRead = false;
    if (reads.includes(name)) continue;
    forEachCell(field, (cell) => {
      isRead ||= "kind" in cell ? objects.includes(cell) : ((seen[cell.word] >> cell.shift) & maskOf(cell)) !== 0;
    });
    if (isRead) reads.push(name);
  }
}
