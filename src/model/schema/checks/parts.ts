// The objects inside a state, and what a state does not keep about them.
import { holdsObjects, type FieldLayout } from "../layout.ts";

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
  if (!isStruct && !("items" in place && holdsObjects(place.items[0]))) return;
  const count = isStruct ? place.objects.length : (holder.length as number);
  for (let index = 0; index < count; index++) {
    const key = isStruct ? place.objects[index][0] : index;
    const value = holder[key] as Holder | null;
    if (value === null) continue;
    const at = isStruct ? place.objects[index][1] : place.items[index];
    const inner = (at.kind === "optional" ? at.of : at) as ObjectLayout;
    parts.push({ holder, key, value, place: inner });
    collect(inner, value, parts);
  }
}

/** A text that is equal for equal values, whatever the order of their keys and members. */
export function textOf(value: unknown): string {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? `"${value}"` : String(value);
  if (Array.isArray(value)) return `[${value.map(textOf)}]`;
  if (value instanceof Set) return `<${Array.from(value, textOf).sort()}>`;
  return `{${Object.keys(value)
    .sort()
    .map((key) => `${key}:${textOf((value as Holder)[key])}`)}}`;
}

/** Whether two values of one schema are equal. */
export function isEqual(one: unknown, other: unknown): boolean {
  if (typeof one !== "object" || typeof other !== "object" || one === null || other === null) return one === other;
  if (one instanceof Set) return textOf(one) === textOf(other);
  if (Array.isArray(one)) {
    const items = other as unknown[];
    return one.length === items.length && one.every((item, index) => isEqual(item, items[index]));
  }
  return Object.keys(one).every((key) => isEqual((one as Holder)[key], (other as Holder)[key]));
}
