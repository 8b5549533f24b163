// An action may assign an array or a native Set where a collection belongs, and then go on to use the field. Those would
// not compare by value, so a draft turns each into a real collection as it is assigned.
import { Bag, copiesIn, ValueSet } from "../values/collections.ts";
import { universeOf } from "../values/universe.ts";
import { type CollectionLayout, type FieldLayout, forEachCell } from "./layout.ts";

type Holder = Record<string | number, unknown>;
type Field = readonly [key: string | number, place: FieldLayout];

/** For each object of a layout, those of its fields that are collections or have some inside. */
const fieldsWithCollections = new WeakMap<FieldLayout, readonly Field[]>();

/** Gives each field that holds a collection a setter. */
export function prepareDraft(place: FieldLayout, value: unknown): void {
  if (typeof value !== "object" || value === null) return;
  const holder = value as Holder;
  if (place.kind === "optional") prepareDraft(place.of, value);
  if (place.kind === "union") prepareDraft(place.cases.get(holder.type as string) as FieldLayout, value);
  for (const [key, field] of fieldsOf(place)) {
    if (!Object.hasOwn(holder, key)) continue;
    const collection = collectionAt(field);
    let held = holder[key];
    if (!collection) prepareDraft(field, held);
    else {
      const set = (given: unknown): void => {
        held = asCollection(collection, given);
      };
      Object.defineProperty(holder, key, { get: () => held, set, enumerable: true, configurable: true });
    }
  }
}

/** The place, if it is that of a collection which compares by value. */
export function collectionAt(field: FieldLayout): CollectionLayout | undefined {
  const place = field.kind === "optional" ? field.of : field;
  return place.kind === "collection" && place.shape.form !== "native" ? place : undefined;
}

/** What cannot stand for one is left as it is, to be refused with the rest of the state. */
export function asCollection({ shape: { of, form } }: CollectionLayout, given: unknown): unknown {
  const universe = universeOf(of);
  const isReal = given instanceof (form === "bag" ? Bag : ValueSet);
  const members = isReal && universeOf(given.schema.shape) === universe ? undefined : copiesIn(given);
  if (members === undefined) return given;
  const collection = universe.empty(form);
  for (const [member, copies] of members) for (let copy = 0; copy < copies; copy++) collection.add(member);
  return collection;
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
