// What a thread keeps beside its trees, which another thread needs in order to start from a copy of them.
import type { Calls } from "../../model/schema/calls.ts";
import type { Rule } from "../../model/schema/rules.ts";
import { universeOf } from "../../model/values/universe.ts";

/** A scalar, or the id of a collection and the number of a member of it. */
type PortableValue = boolean | number | string | null | readonly [place: number, number: number];

export interface TreeNotes {
  /** For each tree, in order. */
  readonly trees: readonly (readonly [
    root: number,
    examined: number,
    needsWholeSets: boolean,
    copiesUnread: boolean,
    hasLearned: boolean,
  ])[];
  /** For each rule that came from the state, in order: its template, and its values from there. */
  readonly offered: readonly (readonly [
    template: number,
    picks: readonly string[],
    values: readonly PortableValue[],
  ])[];
  readonly offerLists: readonly (readonly number[])[];
  readonly assuming: readonly (readonly [absence: string, trees: readonly number[]])[];
  readonly slotsSeen: number;
}

/** Gives nothing if a rule has a value that only this thread can have. */
export function offeredIn({ rules, slots }: Calls): TreeNotes["offered"] | undefined {
  const portable = (value: unknown): PortableValue | undefined => {
    if (value === null || typeof value === "boolean" || typeof value === "string" || Number.isSafeInteger(value)) {
      return value as PortableValue;
    }
    const place = slots.places.find(({ shape }) => universeOf(shape.of).isMember(value));
    return place && [place.id, universeOf(place.shape.of).numberOf(value)];
  };
  const valuesOf = ({ source, args }: Rule): (PortableValue | undefined)[] =>
    source.sources.map(({ name }) => portable(args[name]));
  const offered = rules.all
    .slice(rules.declared.length)
    .map((rule) => [rule.template, rule.picks, valuesOf(rule)] as const);
  return offered.some(([, , values]) => values.includes(undefined)) ? undefined : (offered as TreeNotes["offered"]);
}

/** The rules must have none from the state yet, and then get the same indices. */
export function adoptOffered({ rules, slots }: Calls, offered: TreeNotes["offered"]): void {
  const own = (value: PortableValue): unknown =>
    Array.isArray(value) ? universeOf(slots.places[value[0]].shape.of).memberAt(value[1]) : value;
  for (const [template, picks, values] of offered) rules.ruleWith(rules.declared[template], picks, values.map(own));
}

/** Every job carries a snapshot, so none of it is copied. */
export function sharedNotes(notes: TreeNotes): Uint8Array {
  const bytes = new TextEncoder().encode(JSON.stringify(notes));
  const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
  shared.set(bytes);
  return shared;
}

export function notesIn(shared: Uint8Array): TreeNotes {
  return JSON.parse(new TextDecoder().decode(shared.slice()));
}
