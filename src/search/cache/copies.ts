import { isPlainObject } from "../../base/show.ts";
import { type FieldLayout, forEachCell } from "../../model/schema/layout.ts";

const MOST_DEPTH = 32;

/** What a spread gets in place of a part of the state. No code sees it: spreads.ts says why. */
export class Copy {
  readonly place: FieldLayout;
  /** The stand-in for an object, or else whatever marks a value as unread. */
  readonly value: unknown;
  readonly spread: object;

  constructor(place: FieldLayout, value: unknown, spread: object) {
    this.place = place;
    this.value = value;
    this.spread = spread;
  }
}

/** Follows the copies that the spreads of one watched run make. */
export class Copies {
  /** The places whose value went through a spread and came back to where it was. */
  readonly kept: FieldLayout[] = [];
  /** The spreads of which nothing has come back to the state. Their copies may have been taken for real values. */
  readonly strays = new Set<object>();
  /** For each stand-in for an object, the place that it stands for. */
  readonly places = new Map<unknown, FieldLayout>();

  make(place: FieldLayout, value: unknown, spread: object): Copy {
    this.strays.add(spread);
    return new Copy(place, value, spread);
  }

  /** Whether a value is a literal with copies in it, or in the literals that it holds. */
  areIn(value: unknown, depth = 0): value is Record<string, unknown> {
    if (depth > MOST_DEPTH || this.places.has(value) || !isPlainObject(value)) return false;
    return Object.values(value).some((part) => part instanceof Copy || this.areIn(part, depth + 1));
  }

  /** Notes that a copy has been assigned to a place, and says whether that is thereby left as it was. */
  arrives(copy: Copy, place?: FieldLayout): boolean {
    this.strays.delete(copy.spread);
    let isKept = copy.place === place;
    if (isKept) forEachCell(copy.place, (cell) => (isKept &&= !("kind" in cell)));
    if (isKept) this.kept.push(copy.place);
    return isKept;
  }
}
