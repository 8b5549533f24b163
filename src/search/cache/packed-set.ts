// The two ways in which a set lies in a packed state.
import type { Cell, CollectionLayout, FieldLayout } from "../../model/schema/layout.ts";
import type { Slot, Slots } from "../../model/schema/slots.ts";
import { tagOf } from "../../model/values/collections.ts";
import { universeOf } from "../../model/values/universe.ts";
import type { PackedSet, Watcher } from "./watched-set.ts";

type SetLayout = FieldLayout & { readonly kind: "set" };
type Located = { readonly value: unknown; readonly cell: Cell };

const bitsOfSets = new WeakMap<SetLayout, Map<unknown, Located>>();

export function packedScalars(place: SetLayout, watcher: Watcher): PackedSet {
  const located = bitsOfSets.get(place) ?? new Map<unknown, Located>();
  if (located.size === 0) {
    for (const { cell, members } of place.parts) {
      for (const [bit, value] of members.entries()) {
        located.set(value, { value, cell: { ...cell, shift: cell.shift + bit, bits: 1 } });
      }
    }
    bitsOfSets.set(place, located);
  }
  return {
    form: "native",
    locate: (value) => located.get(value) ?? { value },
    members: () => [...located.values()],
    takeWhole() {
      for (const { cell } of place.parts) take(cell, watcher);
    },
    collect: (members) => new Set(Array.from(members, ([member]) => member)),
  };
}

/**
 * An answer that went through a collection's slots, or found that a member has none, holds only until there is a new
 * slot that it would have met. `assumes` gets a name for those, which is among the new slot's `surprisesOf`.
 */
export function packedCollection(
  { id, base, shape }: CollectionLayout,
  slots: Slots,
  watcher: Watcher,
  assumes: (absence: string) => void,
): PackedSet {
  const universe = universeOf(shape.of);
  const isNative = shape.form === "native";
  const cellOf = (slot: Slot): Cell => (base === 0 ? slot : { ...slot, word: base + slot.word });
  const members = (tag?: unknown): Located[] => {
    assumes(tag === undefined ? `${id}` : `${id} case ${tag}`);
    const chosen = tag === undefined ? slots.in(id) : slots.in(id).filter(({ member }) => tagOf(member) === tag);
    return chosen.map((slot) => ({ value: slot.member, cell: cellOf(slot) }));
  };
  return {
    form: shape.form,
    schema: isNative ? undefined : universe,
    locate(given, isAdded) {
      const value = isAdded && !isNative ? universe.intern(given) : given;
      const number = isNative ? universe.numberOf(value) : universe.askedFor(value);
      if (number < 0) return { value: isNative ? value : undefined };
      const slot = slots.find(id, number);
      if (!slot) assumes(`${id} member ${number}`);
      return { value: universe.memberAt(number), cell: slot && cellOf(slot) };
    },
    members,
    takeWhole() {
      for (const { cell } of members()) take(cell, watcher);
    },
    collect: (copies) => universe.collect(shape.form, copies),
  };
}

export function surprisesOf({ place, number, member }: Slot): string[] {
  return [`${place}`, `${place} case ${tagOf(member)}`, `${place} member ${number}`];
}

/** A cell that was read can safely count as written: its new value follows from what was read. */
function take(cell: Cell, watcher: Watcher): void {
  watcher.read(cell);
  watcher.write(cell);
}
