// rmc's own collections, as far as code that shows, copies or compares values must know them.
import { sharedByCopies } from "./copies.ts";
import { isA } from "./realms.ts";

/** Whether any schema has declared one. Until then, nothing need look for them. */
export const collectionUse = sharedByCopies("collections", () => ({ isDeclared: false }));

export const BAG_MARK = Symbol.for("rmc.Bag");

export interface BagLike {
  /** How many there are of each member. None is 0. */
  readonly copies: ReadonlyMap<unknown, number>;
}

export function isBag(value: unknown): value is BagLike {
  return typeof value === "object" && value !== null && BAG_MARK in value;
}

/** Each member, as often as the bag holds it. */
export function everyCopy({ copies }: BagLike): unknown[] {
  return [...copies].flatMap(([member, count]) => new Array<unknown>(count).fill(member));
}

/** Whether a Set is one that compares its members by value. */
export function isValueSet(value: unknown): value is Set<unknown> {
  return isA(value, Set) && "schema" in value;
}

/** Whether a value is what a collection's `filter` or `of` gives. */
export function isSelection(value: unknown): boolean {
  return Array.isArray(value) && "copiesOf" in value;
}
