import type { BagLike } from "../../base/bags.ts";
import { ARRAY, BAG, type Container, containerOf, OBJECT } from "../../base/containers.ts";

/** What is known of one object of a stored state. */
export interface KnownPart {
  readonly object: object;
  /** Its word in the heap, or 0 if it is inside a kept object. */
  readonly word: number;
  /** If it was made from the heap: its members as they were then, its keys if it is plain, and the parts among them. */
  readonly members: readonly unknown[] | undefined;
  readonly keys: readonly string[] | undefined;
  readonly inner: readonly KnownPart[] | undefined;
  /** The part that was last looked up after this one. Trying it first spares most lookups. */
  next: KnownPart | undefined;
  /** The rest is set once it has been hashed, and holds only in the hasher's `epoch` in which it was last confirmed. */
  epoch: number;
  height: number;
  size: number;
  a: number;
  b: number;
  order: number;
}

/**
 * The objects of the latest states, by identity. Successors and neighbours share most of them, so those are made, hashed
 * and written only once. Such a Map is replaced and never cleared: V8 would keep what it held until a full collection.
 */
export type KnownParts = Map<object, KnownPart>;

export function knownPart(
  object: object,
  word: number,
  members?: readonly unknown[],
  keys?: readonly string[],
  inner?: readonly KnownPart[],
): KnownPart {
  return { object, word, members, keys, inner, next: undefined, epoch: 0, height: 0, size: 0, a: 0, b: 0, order: 0 };
}

/** Whether an object that was made from the heap still has just the members that it was made with. */
export function hasItsMembers({ object, members = [], keys }: KnownPart): boolean {
  let at = 0;
  if (keys) {
    for (const key in object)
      if (key !== keys[at] || (object as Record<string, unknown>)[key] !== members[at++]) return false;
    return at === members.length;
  }
  const now = Array.isArray(object) ? object : membersOf(object, containerOf(object) ?? OBJECT);
  while (at < members.length && now[at] === members[at]) at++;
  return at === members.length && at === now.length;
}

/** What a container holds, in order. Each key comes before its value, but a plain object's are left out. */
export function membersOf(value: object, kind: Container): unknown[] {
  if (kind === OBJECT) return Object.values(value);
  if (kind === ARRAY) return value as unknown[];
  const members = kind === BAG ? (value as BagLike).copies : (value as Iterable<unknown>);
  if (!kind.keyed) return [...members];
  const flat: unknown[] = [];
  for (const [key, member] of members as Iterable<[unknown, unknown]>) flat.push(key, member);
  return flat;
}

/** The objects in a value that is data, each once, outermost first. It does not look into those that it `skips`. */
export function objectsIn(value: unknown, skips?: (object: object) => unknown, found = new Set<object>()): Set<object> {
  if (typeof value !== "object" || value === null || skips?.(value) || found.has(value)) return found;
  const kind = containerOf(value);
  found.add(value);
  for (const member of kind ? membersOf(value, kind) : []) objectsIn(member, skips, found);
  return found;
}
