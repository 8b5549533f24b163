// An action may assign an array or a native Set where a collection belongs, and then go on to use the field. Those would
// not compare by value, so a draft turns each into a real collection as it is assigned.
import { isA } from "../../base/realms.ts";
import { Bag, copiesIn, ValueSet } from "../values/collections.ts";
import { universeOf } from "../values/universe.ts";
import { type CollectionLayout, type FieldLayout, forEachCell } from "./layout.ts";

type Holder = Record<string | number, unknown>;
type Field = readonly [key: string | number, place: FieldLayout];

/** For each object of a layout, those of its fields that are collections or have some inside. */
const fieldsWithCollections = new WeakMap<FieldLayout, readonly Field[]>();

/** Gives a setter to each field that holds a collection, or has one inside. */
export function prepareDraft(place: FieldLayout, value: unknown): void {
  for (const [key, field] of fieldsIn(place, value)) {
    let held = (value as Holder)[key];
    const set = (given: unknown): void => {
      held = asAssigned(field, given);
    };
    prepareDraft(field, held);
    Object.defineProperty(value, key, { get: () => held, set, enumerable: true, configurable: true });
  }
}

/**
 * What a field holds once it is given a value. An object stays the same object, and only the native Sets in it are
 * replaced: an array there has no `has` to go wrong, and may be a constant's. `realOf` sees through the cache's stand-ins.
 */
export function asAssigned(field: FieldLayout, given: unknown, realOf = (value: unknown): unknown => value): unknown {
  const collection = collectionAt(field);
  if (collection) {
    const real = realOf(given);
    const value = asCollection(collection, real);
    return value === real ? given : value;
  }
  for (const [key, inner] of fieldsIn(field, given)) {
    const part = (given as Holder)[key];
    const value = collectionAt(inner) && !isA(realOf(part), Set) ? part : asAssigned(inner, part, realOf);
    if (value !== part) Reflect.set(given as Holder, key, value);
  }
  return given;
}

/** The place, if it is that of a collection which compares by value. */
export function collectionAt(field: FieldLayout): CollectionLayout | undefined {
  const place = field.kind === "optional" ? field.of : field;
  return place.kind === "collection" && place.shape.form !== "native" ? place : undefined;
}

/** What cannot stand for one is left as it is, to be refused with the rest of the state. */
function asCollection({ shape: { of, form } }: CollectionLayout, given: unknown): unknown {
  const universe = universeOf(of);
  const isReal = given instanceof (form === "bag" ? Bag : ValueSet);
  const members = isReal && universeOf(given.schema.shape) === universe ? undefined : copiesIn(given);
  if (members === undefined) return given;
  const collection = universe.empty(form);
  for (const [member, copies] of members) for (let copy = 0; copy < copies; copy++) collection.add(member);
  return collection;
}

/** Those of `fieldsOf` that a value has. It need not fit the schema. */
function fieldsIn(place: FieldLayout | undefined, value: unknown): readonly Field[] {
  if (place === undefined || typeof value !== "object" || value === null) return [];
  if (place.kind === "optional") return fieldsIn(place.of, value);
  if (place.kind === "union") return fieldsIn(place.cases.get((value as Holder).type as string), value);
  return fieldsOf(place).filter(([key]) => key in value);
}

function fieldsOf(place: FieldLayout): readonly Field[] {
  const known = fieldsWithCollections.get(place);
  if (known) return known;
  const all: Field[] = place.kind === "struct" ? [...place.fields] : "items" in place ? [...place.items.entries()] : [];
  const fields = all.filter(([, field]) => {
    let hasCollection = false;
    forEachCell(field, (cell) => {
      hasCollection ||= "kind" in cell;
    });
    return hasCollection;
  });
  fieldsWithCollections.set(place, fields);
  return fields;
}
