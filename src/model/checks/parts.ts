// The objects inside a state, and what a state does not keep about them.
import { holdsObjects, type Place } from "../layout.ts";

export type ObjectPlace = Extract<Place, { readonly path: string }>;
type Holder = Record<string | number, unknown>;

/** An object at `holder[key]`, somewhere in a state. */
export interface Part {
  readonly holder: Holder;
  readonly key: string | number;
  readonly value: object;
  readonly place: ObjectPlace;
}

/** Every object below the top of a state that fits the schema, each before those inside it. */
export function partsOf(place: Place, value: object, parts: Part[] = []): Part[] {
  const holder = value as Holder;
  if (place.kind === "struct") {
    for (const [name, field] of place.objects) addPart(holder, name, field, parts);
  } else if ("items" in place && holdsObjects(place.items[0])) {
    for (let index = 0; index < (value as unknown[]).length; index++) addPart(holder, index, place.items[index], parts);
  }
  return parts;
}

function addPart(holder: Holder, key: string | number, at: Place, parts: Part[]): void {
  const place = (at.kind === "optional" ? at.of : at) as ObjectPlace;
  const value = holder[key] as object | null;
  if (value === null) return;
  parts.push({ holder, key, value, place });
  partsOf(place, value, parts);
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
