// The objects inside a state, and what a state does not keep about them.
import { type FieldLayout, holdsObjects } from "../layout.ts";

export type ObjectLayout = Extract<FieldLayout, { readonly path: string }>;
type Holder = Record<string | number, unknown>;

/** An object at `holder[key]`, somewhere in a state. */
export interface Part {
  readonly holder: Holder;
  readonly key: string | number;
  readonly value: object;
  readonly place: ObjectLayout;
}

/** Every object below the top of a state that fits the schema, each before those inside it. */
export function partsOf(root: FieldLayout, state: object): Part[] {
  const parts: Part[] = [];
  collect(root, state as Holder, parts);
  return parts;
}

/** It is one function because V8 inlines two that call each other many times over, and takes long to compile that. */
function collect(place: FieldLayout, holder: Holder, parts: Part[]): void {
  const isStruct = place.kind === "struct";
  if (!isStruct && !("items" in place && (place.isMixed || holdsObjects(place.items[0])))) return;
  const count = isStruct ? place.objects.length : (holder.length as number);
  for (let index = 0; index < count; index++) {
    const key = isStruct ? place.objects[index][0] : index;
    const value = holder[key] as Holder | null;
    if (typeof value !== "object" || value === null) continue;
    const at = isStruct ? place.objects[index][1] : place.items[index];
    const present = at.kind === "optional" ? at.of : at;
    const inner = (present.kind === "union" ? present.cases.get(value.type as string) : present) as ObjectLayout;
    parts.push({ holder, key, value, place: inner });
    collect(inner, value, parts);
  }
}
