// Compares a model's value with one from outside: a file, a log or an implementation.
import { isPlainObject, nativeOf, pathTo, show } from "../../base/show.ts";
import { bare, inFormOf, isVariant } from "./variant.ts";

/** One place where the two differ. */
export interface Difference {
  /** Such as `effects[1]`. Empty for the whole value. */
  readonly path: string;
  /** The model's value. */
  readonly expected: unknown;
  readonly actual: unknown;
}

/**
 * The model's value decides how the other is read, so what JSON lost does not count: an array can stand for a set,
 * and an object or an array of pairs for a map. With `anyCase`, so does the letter case of a field's name.
 */
export function differences(modelled: unknown, given: unknown, path = "", anyCase = false): Difference[] {
  const expected = nativeOf(modelled);
  if (isVariant(given)) return differences(expected, inFormOf(expected, given), path, anyCase);
  const actual = nativeOf(given);
  const whole = [{ path, expected, actual }];
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual) || actual.length !== expected.length) return whole;
    return expected.flatMap((item, at) => differences(item ?? null, actual[at] ?? null, pathTo(path, at), anyCase));
  }
  const isListed = Array.isArray(actual) || actual instanceof (expected instanceof Set ? Set : Map);
  if (expected instanceof Set || (expected instanceof Map && isListed)) {
    return isListed && sameMembers([...expected], [...actual], anyCase) ? [] : whole;
  }
  const [ours, theirs] = [fieldsOf(expected), fieldsOf(actual)];
  if (!ours || !theirs) return sameScalar(expected, actual) ? [] : whole;
  if (anyCase && isPlainObject(expected)) respell(theirs, ours);
  const names = new Set([...ours.keys(), ...theirs.keys()]);
  return [...names].flatMap((name) => differences(ours.get(name), theirs.get(name), pathTo(path, name), anyCase));
}

/** The same, but only in the top-level fields that `given` has. */
export function differencesInPart(modelled: unknown, given: unknown, anyCase = false): Difference[] {
  const ours = fieldsOf(nativeOf(modelled));
  if (!ours || !isPlainObject(given)) return differences(modelled, given, "", anyCase);
  const theirs = new Map(Object.entries(given));
  if (anyCase) respell(theirs, ours);
  return [...theirs].flatMap(([name, value]) => differences(ours.get(name), value, name, anyCase));
}

/** Such as `next is 2 in the model, but 1 in the log`. `place` is "the log". */
export function describeDifference({ path, expected, actual }: Difference, place: string): string {
  const shown = (value: unknown): string => (value === undefined ? "absent" : show(value));
  return `${path || "the state"} is ${shown(expected)} in the model, but ${shown(actual)} in ${place}`;
}

function fieldsOf(value: unknown): Map<string, unknown> | undefined {
  if (isPlainObject(value)) return new Map(Object.entries(value));
  if (!(value instanceof Map)) return undefined;
  const fields = new Map([...value].map(([key, item]) => [nameOf(key), item]));
  return fields.size === value.size ? fields : undefined;
}

/** Another tool may have a variant such as `Idle` as a key. */
function nameOf(key: unknown): string {
  const name = bare(key);
  return typeof name === "object" ? show(name) : String(name);
}

/** Gives a field the model's spelling, if only the letter case differs and only one of the model's fields is meant. */
function respell(theirs: Map<string, unknown>, ours: ReadonlyMap<string, unknown>): void {
  for (const name of [...theirs.keys()].filter((each) => !ours.has(each))) {
    const meant = [...ours.keys()].filter((each) => each.toLowerCase() === name.toLowerCase());
    if (meant.length !== 1 || theirs.has(meant[0])) continue;
    theirs.set(meant[0], theirs.get(name));
    theirs.delete(name);
  }
}

/** Each member is first looked for among those that begin as it does, so that scalars and pairs take linear time. */
function sameMembers(expected: readonly unknown[], actual: readonly unknown[], anyCase: boolean): boolean {
  if (expected.length !== actual.length) return false;
  const groups = new Map<unknown, unknown[]>();
  for (const other of actual) {
    if (!groups.has(headOf(other))) groups.set(headOf(other), []);
    groups.get(headOf(other))?.push(other);
  }
  return expected.every((member) => {
    const takeFrom = (group: unknown[]): boolean => {
      const index = group.findIndex((other) => differences(member, other, "", anyCase).length === 0);
      return index >= 0 && group.splice(index, 1).length === 1;
    };
    return takeFrom(groups.get(headOf(member)) ?? []) || [...groups.values()].some(takeFrom);
  });
}

function headOf(member: unknown): unknown {
  const head = bare(Array.isArray(member) ? member[0] : member);
  return typeof head === "object" ? undefined : String(head);
}

function sameScalar(expected: unknown, actual: unknown): boolean {
  if (expected === actual) return true;
  if (typeof actual === "bigint" && Number.isInteger(expected)) return BigInt(expected as number) === actual;
  const isBeyondJson = typeof expected === "bigint" || (typeof expected === "number" && !Number.isFinite(expected));
  return isBeyondJson && typeof actual !== "object" && String(expected) === String(actual);
}
