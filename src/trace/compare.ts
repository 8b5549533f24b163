// Compares a model's value with one from outside: a file, a log or an implementation.
import { isPlainObject, nativeOf, pathTo, show } from "../model/show.ts";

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
 * and an object or an array of pairs for a map.
 */
export function differences(modelled: unknown, given: unknown, path = ""): Difference[] {
  const [expected, actual] = [nativeOf(modelled), nativeOf(given)];
  const whole = [{ path, expected, actual }];
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual) || actual.length !== expected.length) return whole;
    return expected.flatMap((item, index) => differences(item ?? null, actual[index] ?? null, pathTo(path, index)));
  }
  if (expected instanceof Set) {
    return (actual instanceof Set || Array.isArray(actual)) && sameMembers([...expected], [...actual]) ? [] : whole;
  }
  if (expected instanceof Map && (actual instanceof Map || Array.isArray(actual))) {
    return sameMembers([...expected], [...actual]) ? [] : whole;
  }
  const [ours, theirs] = [fieldsOf(expected), fieldsOf(actual)];
  if (!ours || !theirs) return sameScalar(expected, actual) ? [] : whole;
  const names = new Set([...ours.keys(), ...theirs.keys()]);
  return [...names].flatMap((name) => differences(ours.get(name), theirs.get(name), pathTo(path, name)));
}

/** The same, but only in the top-level fields that `given` has. */
export function differencesInPart(modelled: unknown, given: unknown): Difference[] {
  const ours = fieldsOf(nativeOf(modelled));
  if (!ours || !isPlainObject(given)) return differences(modelled, given);
  return Object.entries(given).flatMap(([name, value]) => differences(ours.get(name), value, name));
}

/** Such as `next is 2 in the model, but 1 in the log`. `place` is "the log". */
export function describeDifference({ path, expected, actual }: Difference, place: string): string {
  const shown = (value: unknown): string => (value === undefined ? "absent" : show(value));
  return `${path || "the state"} is ${shown(expected)} in the model, but ${shown(actual)} in ${place}`;
}

function fieldsOf(value: unknown): Map<string, unknown> | undefined {
  if (isPlainObject(value)) return new Map(Object.entries(value));
  if (!(value instanceof Map)) return undefined;
  const fields = new Map([...value].map(([key, item]) => [String(key), item]));
  return fields.size === value.size ? fields : undefined;
}

function sameMembers(expected: readonly unknown[], actual: unknown[]): boolean {
  if (expected.length !== actual.length) return false;
  return expected.every((member) => {
    const index = actual.findIndex((other) => differences(member, other).length === 0);
    return index >= 0 && actual.splice(index, 1).length === 1;
  });
}

function sameScalar(expected: unknown, actual: unknown): boolean {
  if (expected === actual) return true;
  if (typeof actual === "bigint" && Number.isInteger(expected)) return BigInt(expected as number) === actual;
  const isBeyondJson = typeof expected === "bigint" || (typeof expected === "number" && !Number.isFinite(expected));
  return isBeyondJson && typeof actual !== "object" && String(expected) === String(actual);
}
