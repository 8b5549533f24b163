// A collection holds frozen copies of what was added to it. So a member is never `===` to an equal object from anywhere
// else, which is its twin here: an argument, a constant, or another part of the state.
import { SpotCheckError } from "../../model-error.ts";
import { copiesIn, type MemberSchema, putMember } from "../../values/collections.ts";
import type { MemberTest } from "../../values/member-tests.ts";
import { type Universe, universeOf } from "../../values/universe.ts";
import { type Callback, isRule, ownerOf, siteOf } from "../calls.ts";
import { collectionAt } from "../drafts.ts";
import type { CollectionLayout } from "../layout.ts";
import { aliasOf } from "./alias.ts";
import { type ObjectLayout, type Part, partsOf } from "./parts.ts";
import { type Examination, type Speculation, type StateBuilder, THREW } from "./results.ts";

/** Where to look for twins, given the parts of one copy of a state. */
type TwinSource = (universe: Universe, parts: readonly Part[]) => readonly unknown[];

/**
 * Throws if a callback gives another outcome when members are their twins. The variant to compare with has aliases of the
 * twins, so that the two differ only in what `===` says.
 */
export function requireTwinsIgnored({ root, outcomes, callbacks, plain, expected, parts }: Examination): void {
  const sets = parts.filter(({ place }) => collectionAt(place));
  if (sets.length === 0) return;
  const variant =
    (source: TwinSource, dress: (twin: object) => object): StateBuilder =>
    () => {
      const state = plain();
      const fresh = partsOf(root, state);
      for (const part of fresh)
        if (collectionAt(part.place)) replaceMembers(part, twinsFor(part, source, fresh), dress);
      return state;
    };
  const hasTwins = (source: TwinSource): boolean => sets.some((set) => twinsFor(set, source, parts).size > 0);
  const shared: TwinSource[] = [({ constants }) => [...constants.values()], (_, all) => all.map(({ value }) => value)];
  const present = shared.filter(hasTwins);
  callbacks.forEach((callback, index) => {
    const own: TwinSource = () => argumentsOf(callback);
    for (const source of hasTwins(own) ? [own, ...present] : present) {
      const joined = outcomes.of(
        callback,
        variant(source, (twin) => twin),
      );
      if (joined === expected[index]) continue;
      const apart = outcomes.of(
        callback,
        variant(source, (twin) => aliasOf(twin, () => {})),
      );
      if (apart !== THREW && apart !== joined) throw comparesMembers(callback);
    }
  });
}

/** The same for one test of a query, which the cache ran on a member that the state may not have. */
export function requireTestIgnoresTwins(
  callback: Callback,
  test: MemberTest,
  member: unknown,
  universe: Universe,
): void {
  const number = universe.numberOf(member);
  const twins = [universe.constants.get(number), ...argumentsOf(callback)];
  const answerFor = (value: unknown): unknown => {
    try {
      return Boolean(test(value));
    } catch {
      return THREW;
    }
  };
  for (const twin of twins) {
    if (typeof twin !== "object" || twin === null || twin === member || universe.numbering.numberOf(twin) !== number)
      continue;
    const joined = answerFor(twin);
    if (joined === answerFor(member)) continue;
    const apart = answerFor(aliasOf(twin, () => {}));
    if (apart !== THREW && apart !== joined) throw comparesMembers(callback);
  }
}

/** Whether a callback got hold of a part of the state that has the form of a member that it tested. */
export function mayMeetTwin(objects: readonly ObjectLayout[], speculations: readonly Speculation[]): boolean {
  const members = new Set(speculations.map(({ member }) => member));
  const forms = new Set(
    [...members].map((member) => (Array.isArray(member) ? "[]" : Object.keys(member ?? {}).join())),
  );
  return objects.some((place) => forms.has(place.kind === "struct" ? place.keyOrder : "items" in place ? "[]" : "{}"));
}

/** The members of a collection in an initial state are the user's own objects. */
export function noteConstantsIn({ value, place }: Part): void {
  const universe = place.kind === "collection" ? universeOf(place.shape.of) : undefined;
  for (const [member] of (universe && copiesIn(value)) ?? [])
    universe?.noteGiven(member, universe.numberOf(member), true);
}

function argumentsOf(callback: Callback): readonly unknown[] {
  return isRule(callback)
    ? Object.values(callback.args).flatMap((value) => [value, ...(Array.isArray(value) ? value : [])])
    : (callback.constants ?? []);
}

/** Each member of a set that has a twin, with that twin. A member that is among the candidates itself needs none. */
function twinsFor({ value: set, place }: Part, source: TwinSource, parts: readonly Part[]): Map<unknown, object> {
  const universe = universeOf((place as CollectionLayout).shape.of);
  const twins = new Map<unknown, object>();
  for (const value of source(universe, parts)) {
    const number = typeof value === "object" && value !== null ? universe.numbering.numberOf(value) : -1;
    const member = number < 0 ? undefined : universe.memberAt(number);
    if (member !== undefined && member !== value && (set as Set<unknown>).has(member))
      twins.set(member, value as object);
  }
  return twins;
}

function replaceMembers({ value, place }: Part, twins: Map<unknown, object>, dress: (twin: object) => object): void {
  const universe = universeOf((place as CollectionLayout).shape.of);
  const dressed = new Map([...twins].map(([member, twin]) => [member, dress(twin)]));
  const twinOf = (member: unknown): unknown => dressed.get(member) ?? member;
  const schema: MemberSchema = {
    shape: universe.shape,
    intern: (given) => twinOf(universe.intern(given)),
    find: (given) => twinOf(universe.find(given)),
    requireTag: (tag) => universe.requireTag(tag),
  };
  const set = Object.defineProperty(value as Set<unknown>, "schema", { value: schema });
  const members = [...(copiesIn(set) ?? [])];
  set.clear();
  for (const [member, copies] of members) putMember(set, twinOf(member), copies);
}

function comparesMembers(callback: Callback): SpotCheckError {
  const problem = `${ownerOf(callback)} compares a member of a set or a bag with another object by identity.`;
  const advice = "A member is a copy of what was added. Use `has`, or compare the fields.";
  return new SpotCheckError("identity-dependent", `${problem} ${advice}`, siteOf(callback));
}
