import { isPlainObject, nativeOf, pathTo, show } from "./show.ts";

/** One part of a state that a step changed. */
export interface FieldChange {
  /** Such as `effects[1]`. Empty for the whole state. */
  readonly path: string;
  /** Such as `0 → 1`, `+ "a"` for an added item or `− "a"` for a removed one. */
  readonly text: string;
}

/** The smallest parts in which two states differ. */
export function changesBetween(earlier: unknown, later: unknown, path = ""): FieldChange[] {
  const [before, after] = [nativeOf(earlier), nativeOf(later)];
  if (Object.is(before, after)) return [];
  if (isPlainObject(before) && isPlainObject(after)) {
    return inEntries(new Map(Object.entries(before)), new Map(Object.entries(after)), path);
  }
  if (before instanceof Map && after instanceof Map) return inEntries(byShownKey(before), byShownKey(after), path);
  if (before instanceof Set && after instanceof Set) {
    const missing = (from: Set<unknown>, other: Set<unknown>): unknown[] =>
      [...from].filter((item) => !other.has(item) && ![...other].some((held) => isSame(held, item)));
    return [...marked("−", missing(before, after), path), ...marked("+", missing(after, before), path)];
  }
  if (Array.isArray(before) && Array.isArray(after)) return inArrays(before, after, path);
  return [{ path, text: `${show(before)} → ${show(after)}` }];
}

function inEntries(before: Map<string, unknown>, after: Map<string, unknown>, path: string): FieldChange[] {
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((key) => {
    if (!before.has(key)) return marked("+", [after.get(key)], pathTo(path, key));
    if (!after.has(key)) return marked("−", [before.get(key)], pathTo(path, key));
    return changesBetween(before.get(key), after.get(key), pathTo(path, key));
  });
}

function inArrays(before: unknown[], after: unknown[], path: string): FieldChange[] {
  if (before.length === after.length)
    return before.flatMap((item, i) => changesBetween(item, after[i], pathTo(path, i)));
  if (before.every((item, i) => i < after.length && isSame(item, after[i])))
    return marked("+", after.slice(before.length), path);
  return [{ path, text: `${show(before)} → ${show(after)}` }];
}

function marked(sign: string, items: readonly unknown[], path: string): FieldChange[] {
  return items.map((item) => ({ path, text: `${sign} ${show(item)}` }));
}

function isSame(a: unknown, b: unknown): boolean {
  return changesBetween(a, b).length === 0;
}

function byShownKey(map: Map<unknown, unknown>): Map<string, unknown> {
  return new Map([...map].map(([key, value]) => [typeof key === "string" ? key : show(key), value]));
}
