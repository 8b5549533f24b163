// The one comparison of values. Two are equal if the encoder writes the same bytes for them.

import { everyCopy, isBag } from "./bags.ts";
import { Encoder } from "./encoder.ts";
import { isA } from "./realms.ts";
import { isPlainObject, nativeOf, pathTo, show } from "./show.ts";

/** One place where two values differ. A side that has nothing there is `ABSENT`. */
export interface Difference {
  /** Such as `effects[1]`. Empty for the whole value. */
  readonly path: string;
  readonly expected: unknown;
  readonly actual: unknown;
}

/** Gives a value from outside the form of the expected one, as far as its own level goes. */
export type Reader = (expected: unknown, given: unknown) => unknown;

const ABSENT = Symbol("absent");

const encoder = new Encoder();

/** Equal for equal values, as the key of a Map. What is not data equals only itself. */
export function keyOf(value: unknown): unknown {
  return encoder.encode(value) ? encoder.text() : value;
}

export function isEqual(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  // Most values that differ do so at the top, which is far quicker to see.
  const differsAt = (key: string): boolean => {
    const [ours, theirs] = [one, other].map((holder) => (holder as Record<string, unknown>)[key]);
    return ours !== theirs && (typeof ours === "boolean" || typeof ours === "string" || Number.isInteger(ours));
  };
  if (Array.isArray(one) && Array.isArray(other) && one.length !== other.length) return false;
  if (isPlainObject(one) && isPlainObject(other) && Object.keys(one).some(differsAt)) return false;
  return keyOf(one) === keyOf(other);
}

/** The smallest parts in which two values differ. With a reader, `undefined` is as good as absent. */
export function differences(one: unknown, other: unknown, read?: Reader, path = ""): Difference[] {
  const expected = nativeOf(one);
  const actual = nativeOf(read ? read(expected, other) : other);
  if (read ? Object.is(expected, actual) : isEqual(one, other)) return [];
  const whole = [{ path, expected, actual }];
  const [ours, theirs] = [contentsOf(expected), contentsOf(actual)];
  if (!ours || ours.kind !== theirs?.kind || (!read && areOtherCases(expected, actual))) return whole;
  const valueIn = ({ parts }: Contents, id: unknown): unknown => (parts.has(id) || read ? parts.get(id)?.[1] : ABSENT);
  const found = [...new Map([...ours.parts, ...theirs.parts])].flatMap(([id, [name]]) =>
    differences(valueIn(ours, id), valueIn(theirs, id), read, pathTo(path, name)),
  );
  // Unequal values can have equal parts, as two ordered maps do in different orders.
  return found.length > 0 || read ? found : whole;
}

/** Two cases of a union have little in common, so they are clearer whole. */
function areOtherCases(one: unknown, other: unknown): boolean {
  if (!isPlainObject(one) || !isPlainObject(other) || one.type === other.type) return false;
  return typeof one.type === "string" && String(Object.keys(one)) !== String(Object.keys(other));
}

/** What a step changed. Each text is such as `0 → 1`, `+ "a"` for an added item or `− "a"` for a removed one. */
export function changesBetween(before: unknown, after: unknown, root = ""): { path: string; text: string }[] {
  return differences(before, after, undefined, root).flatMap((difference) =>
    phrasesFor(difference).map((text) => ({ path: difference.path, text })),
  );
}

/** The same in phrases, such as `effects[1] 0 → 1`. There is always one. */
export function describeChanges(before: unknown, after: unknown): string[] {
  const phrases = changesBetween(before, after).map(({ path, text }) => `${path} ${text}`.trim());
  return phrases.length > 0 ? phrases : ["nothing changes"];
}

function phrasesFor({ expected: before, actual: after }: Difference): string[] {
  const [gone, come] = goneAndCome(before, after);
  const phrases = [...gone.map((item) => `− ${show(item)}`), ...come.map((item) => `+ ${show(item)}`)];
  return phrases.length > 0 ? phrases : [`${show(before)} → ${show(after)}`];
}

function goneAndCome(before: unknown, after: unknown): [unknown[], unknown[]] {
  if (before === ABSENT) return [[], [after]];
  if (after === ABSENT) return [[before], []];
  const [was, now] = [before, after].map((each) => (isBag(each) ? everyCopy(each) : isA(each, Set) && [...each]));
  if (was && now) return [without(was, now), without(now, was)];
  const hasGrown = Array.isArray(before) && Array.isArray(after) && isEqual(before, after.slice(0, before.length));
  return [[], hasGrown ? after.slice(before.length) : []];
}

/** A Set may hold several equal objects, and each counts. */
function without(members: readonly unknown[], others: readonly unknown[]): unknown[] {
  const taken = new Set(idsOf(others));
  const ids = idsOf(members);
  return members.filter((_, index) => !taken.has(ids[index]));
}

/** A key for each value, which also tells repeats apart. */
function idsOf(values: readonly unknown[]): unknown[] {
  const counts = new Map<unknown, number>();
  return values.map(keyOf).map((key) => {
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return typeof key === "string" ? `${counts.get(key)} ${key}` : key;
  });
}

/** Values are compared part by part if they are of one kind. Each part has an id to pair it by, and a name. */
interface Contents {
  readonly kind: string | number;
  readonly parts: ReadonlyMap<unknown, readonly [name: string | number, value: unknown]>;
}

function contentsOf(value: unknown): Contents | undefined {
  if (Array.isArray(value))
    return { kind: value.length, parts: new Map(Array.from(value, (item, at) => [at, [at, item]])) };
  if (isPlainObject(value))
    return { kind: "object", parts: new Map(Object.entries(value).map((field) => [field[0], field])) };
  if (!isA(value, Map)) return undefined;
  const ids = idsOf([...value.keys()]);
  const nameOf = (key: unknown): string => (typeof key === "string" ? key : show(key));
  return { kind: "map", parts: new Map([...value].map(([key, item], at) => [ids[at], [nameOf(key), item]])) };
}
