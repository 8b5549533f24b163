// States may hold Sets, Maps and Immutable.js collections, which JSON has no words for.
import { isPlainObject } from "../model/show.ts";

/** An Immutable.js collection as the native one that is most like it. Any other value is left as it is. */
export function nativeOf(value: unknown): unknown {
  if (typeof value !== "object" || value === null || !("hashCode" in value && Symbol.iterator in value)) return value;
  const items = [...(value as Iterable<unknown>)];
  if ("@@__IMMUTABLE_INDEXED__@@" in value) return items;
  if ("@@__IMMUTABLE_RECORD__@@" in value) return Object.fromEntries(items as [string, unknown][]);
  return "@@__IMMUTABLE_KEYED__@@" in value ? new Map(items as [unknown, unknown][]) : new Set(items);
}

/** A value as JSON data: a set is an array, a map is an array of pairs, and a number that JSON lacks is its text. */
export function jsonOf(given: unknown): unknown {
  const value = nativeOf(given);
  if (Array.isArray(value) || value instanceof Set || value instanceof Map) return Array.from(value, jsonOf);
  if (isPlainObject(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, jsonOf(item)]));
  return typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value;
}
