// Containers whose class is not one of this realm's four: those of Immutable.js, and those of a test runner's sandbox.
import { isBag, isSelection, isValueSet } from "../../base/bags.ts";
import { type Container, OBJECT, RECORD } from "../../base/containers.ts";

/** As much of an Immutable.js collection as it takes to fill one. */
interface Persistent {
  clear(): Persistent;
  withMutations(change: (draft: Persistent) => void): Persistent;
  set(key: unknown, value: unknown): void;
  add?(member: unknown): void;
  push(member: unknown): void;
  pushAll?(members: unknown[]): Persistent;
}

/** Up to this size, an Immutable.js Map or Set starts as a list of its entries. Past it, it turns into a hash trie for good. */
const MOST_LISTED = 8;

/**
 * Whether `remade` gives one that behaves the same. rmc's own collections belong to a schema. A trie's order comes from its
 * keys' hashes, so it must be remade as a trie, and a plain object's hash is that of its identity.
 */
export function canBeRemade(value: object, kind: Container, members: readonly unknown[]): boolean {
  if (isBag(value) || isValueSet(value) || isSelection(value)) return false;
  if (!("withMutations" in value) || kind.ordered || kind === RECORD) return true;
  const { size, _map = value } = value as unknown as { size: number; _map?: object };
  if (size <= MOST_LISTED) return size === 0 || "entries" in (Reflect.get(_map, "_root") ?? {});
  return members.every((member, at) => typeof member !== "object" || (kind.keyed && at % 2 === 1));
}

/** A container of the same class as `sample`. For a keyed one, each key comes before its value. */
export function remade(sample: object, kind: Container, members: unknown[]): object {
  const entries = (): [unknown, unknown][] =>
    Array.from({ length: members.length / 2 }, (_, at) => [members[2 * at], members[2 * at + 1]]);
  if (kind === OBJECT) return Object.setPrototypeOf(Object.fromEntries(entries()), Object.getPrototypeOf(sample));
  if (Array.isArray(sample)) return (sample.constructor as ArrayConstructor).from(members);
  if (!("withMutations" in sample)) return Reflect.construct(sample.constructor, [kind.keyed ? entries() : members]);
  const empty = (sample as Persistent).clear();
  if (empty.pushAll) return empty.pushAll(members);
  return empty.withMutations((draft) => {
    if (kind.keyed) for (const [key, value] of entries()) draft.set(key, value);
    else for (const member of members) (draft.add ?? draft.push).call(draft, member);
  });
}
