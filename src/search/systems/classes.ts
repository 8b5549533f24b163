// Containers whose class is not one of this realm's four: those of Immutable.js, and those of a test runner's sandbox.
import { isBag, isSelection, isValueSet } from "../../base/bags.ts";
import { type Container, OBJECT } from "../../base/containers.ts";

/** As much of an Immutable.js collection as it takes to fill one. */
interface Persistent {
  clear(): Persistent;
  withMutations(change: (draft: Persistent) => void): Persistent;
  set(key: unknown, value: unknown): void;
  add?(member: unknown): void;
  push(member: unknown): void;
  pushAll?(members: unknown[]): Persistent;
}

/** rmc's own collections belong to a schema, and cannot be made again from their members alone. */
export function canBeRemade(value: object): boolean {
  return !isBag(value) && !isValueSet(value) && !isSelection(value);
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
