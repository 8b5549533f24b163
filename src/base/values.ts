// States may hold Sets, Maps and Immutable.js collections, which JSON has no words for.
import { everyCopy, isBag, isSelection, isValueSet } from "./bags.ts";
import { isA } from "./realms.ts";
import { isPlainObject, nativeOf } from "./show.ts";

/** A value as JSON data: a set or a bag is an array, a map is an array of pairs, and a number that JSON lacks is its text. */
export function jsonOf(given: unknown): unknown {
  const value = isBag(given) ? everyCopy(given) : nativeOf(given);
  if (Array.isArray(value) || isA(value, Set) || isA(value, Map)) return Array.from(value, jsonOf);
  if (isPlainObject(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, jsonOf(item)]));
  return typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value;
}

/** A copy that the user's code may change freely. Immutable.js collections need none, and are shared. */
export function copyOf<T>(value: T): T {
  if (Array.isArray(value)) return (isSelection(value) ? value.filter(() => true) : value.map(copyOf)) as T;
  if (isBag(value))
    return Object.assign(Object.create(Object.getPrototypeOf(value)), { copies: new Map(value.copies) });
  if (isValueSet(value)) return Reflect.construct(value.constructor, [value]);
  if (isA(value, Set)) return new Set([...value].map(copyOf)) as T;
  if (isA(value, Map)) return new Map([...value].map(copyOf)) as T;
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyOf(item)])) as T;
}

/** `structuredClone` makes rmc's collections plain, so that they no longer compare by value. This puts real ones back. */
export function withCollectionsOf(original: unknown, clone: unknown, seen = new Set<unknown>()): unknown {
  if (isBag(original) || isValueSet(original) || isSelection(original)) return copyOf(original);
  if ((!Array.isArray(original) && !isPlainObject(original)) || seen.has(original)) return clone;
  seen.add(original);
  const holder = clone as Record<string, unknown>;
  for (const [key, part] of Object.entries(original)) {
    if (typeof part === "object") holder[key] = withCollectionsOf(part, holder[key], seen);
  }
  return clone;
}
