// Fits a value from outside, such as from a file, a log or an implementation, to a model's.

import { everyCopy, isBag } from "../../base/bags.ts";
import { type Difference, differences } from "../../base/compare.ts";
import { isA } from "../../base/realms.ts";
import { isPlainObject, nativeOf, show } from "../../base/show.ts";
import { bare, inFormOf, isVariant } from "./variant.ts";

/**
 * The model's value decides how the other is read, so what JSON lost does not count: an array can stand for a set,
 * and an object or an array of pairs for a map. With `anyCase`, so does the letter case of a field's name.
 */
export function misfits(modelled: unknown, given: unknown, anyCase = false, path = ""): Difference[] {
  return differences(modelled, given, (expected, part) => readAs(expected, part, anyCase), path);
}

/** The same, but only in the top-level fields that `given` has. */
export function misfitsInPart(modelled: unknown, given: unknown, anyCase = false): Difference[] {
  const ours = fieldsOf(nativeOf(modelled));
  if (!ours || !isPlainObject(given)) return misfits(modelled, given, anyCase);
  const theirs = new Map(Object.entries(given));
  if (anyCase) respell(theirs, ours);
  return [...theirs].flatMap(([name, value]) => misfits(ours.get(name), value, anyCase, name));
}

function readAs(expected: unknown, given: unknown, anyCase: boolean): unknown {
  if (isVariant(given)) return readAs(expected, inFormOf(expected, given), anyCase);
  const actual = nativeOf(given);
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length) {
    return Array.from(actual, (item, at) => ((item ?? expected[at] ?? null) === null ? expected[at] : item));
  }
  if (isBag(expected)) return sameMembers(everyCopy(expected), copiesGiven(actual), anyCase) ? expected : actual;
  const isListed = Array.isArray(actual) || isA<Iterable<unknown>>(actual, isA(expected, Set) ? Set : Map);
  if (isListed && (isA(expected, Set) || isA(expected, Map))) {
    return sameMembers([...expected], [...actual], anyCase) ? expected : actual;
  }
  const [ours, theirs] = [fieldsOf(expected), fieldsOf(actual)];
  if (!ours || !theirs) return sameScalar(expected, actual) ? expected : actual;
  if (!isA(expected, Map)) {
    if (anyCase) respell(theirs, ours);
    return Object.fromEntries(theirs);
  }
  const keys = new Map([...expected.keys()].map((key) => [nameOf(key), key]));
  return new Map([...theirs].map(([name, item]) => [keys.has(name) ? keys.get(name) : name, item]));
}

/** A bag is a list with repeats, or a map from each member to its copies. Anything else is a member that no bag has. */
function copiesGiven(given: unknown): unknown[] {
  if (isBag(given)) return everyCopy(given);
  if (Array.isArray(given) || isA(given, Set)) return [...given];
  const counts = isA(given, Map) ? [...given] : isPlainObject(given) ? Object.entries(given) : [[undefined, 1]];
  const isCount = (count: unknown): boolean => Number.isInteger(count) && Number(count) >= 0 && Number(count) < 2 ** 16;
  return counts.flatMap(([member, count]) => (isCount(count) ? new Array(count).fill(member) : [undefined]));
}

function fieldsOf(value: unknown): Map<string, unknown> | undefined {
  if (isPlainObject(value)) return new Map(Object.entries(value));
  if (!isA(value, Map)) return undefined;
  const fields = new Map([...value].map(([key, item]) => [nameOf(key), item]));
  return fields.size === value.size ? fields : undefined;
}

/** Such as `next is 2 in the model, but 1 in the log`. `place` is "the log". */
export function describeDifference({ path, expected, actual }: Difference, place: string): string {
  const shown = (value: unknown): string => (value === undefined ? "absent" : show(value));
  return `${path || "the state"} is ${shown(expected)} in the model, but ${shown(actual)} in ${place}`;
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
      const index = group.findIndex((other) => misfits(member, other, anyCase).length === 0);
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
