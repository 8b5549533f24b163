// What each cell of a packed state has to do with the symmetric values.
import type { Cell, FieldLayout } from "../../model/schema/layout.ts";
import type { Shape, ShapeOf } from "../../model/shape.ts";
import { copiesIn, tagOf } from "../../model/values/collections.ts";

/** Where something is: a path in which each symmetric key is a blank, and the names that fill the blanks. */
export interface Address {
  readonly path: string;
  readonly names: readonly string[];
}

export interface AddressedCell extends Address {
  readonly cell: Cell;
  /** The values, if it holds a symmetric one. */
  readonly holds?: readonly string[];
}

export type Renaming = (name: string) => string;

/** Every fixed cell, and the address of each collection by its id. */
export function addressesIn(shape: Shape, root: FieldLayout): { cells: AddressedCell[]; collections: Address[] } {
  const cells: AddressedCell[] = [];
  const collections: Address[] = [];
  const visit = (of: Shape, place: FieldLayout, at: Address): void => {
    const step = (key: string | number): Address => ({ ...at, path: `${at.path}/${key}` });
    const blank = (name: string): Address => ({ path: `${at.path}/*`, names: [...at.names, name] });
    const add = (cell: Cell, address = at, holds?: readonly string[]): void => {
      if (cell.bits > 0) cells.push({ ...address, cell, holds });
    };
    if (place.kind === "symmetric") add(place.cell, at, place.values);
    else if ("cell" in place) add(place.cell);
    else if (place.kind === "collection") collections[place.id] = at;
    else if (place.kind === "optional") {
      add(place.present);
      visit((of as ShapeOf<"optional">).of, place.of, step(0));
    } else if (place.kind === "union") {
      add(place.tag);
      for (const [number, [tag, fields]] of (of as ShapeOf<"union">).cases.entries())
        visit(fields, place.cases.get(tag) as FieldLayout, step(number));
    } else if (place.kind === "struct") {
      const { fields, keys } = of as ShapeOf<"struct">;
      for (const [number, [name, field]] of fields.entries())
        visit(field, place.fields.get(name) as FieldLayout, keys ? blank(name) : step(number));
    } else if (place.kind === "set") {
      for (const [number, { cell, members }] of place.parts.entries()) {
        if (!(of as ShapeOf<"set">).of) add(cell, step(number));
        else
          for (const [bit, name] of members.entries())
            add({ ...cell, shift: cell.shift + bit, bits: 1 }, blank(name as string));
      }
    } else {
      if (place.kind === "list") add(place.length);
      for (const [number, item] of place.items.entries()) visit(itemOf(of, number), item, step(number));
    }
  };
  visit(shape, root, { path: "", names: [] });
  return { cells, collections };
}

/** A value with other names. Each set or bag in it is an array. */
export function renamed(shape: Shape, value: unknown, rename: Renaming): unknown {
  return rebuilt(shape, value, { rename, record: Object.fromEntries, set: (members) => members });
}

/** A text for a value in which `me` stands out, and no other name can be told from the rest. */
export function sketchOf(shape: Shape, value: unknown, me?: string): string {
  const sorted = (parts: readonly unknown[]): string[] => parts.map((part) => JSON.stringify(part)).sort();
  return JSON.stringify(
    rebuilt(shape, value, { rename: (name) => (name === me ? "me" : ""), record: sorted, set: sorted }),
  );
}

interface Rebuilding {
  readonly rename: Renaming;
  readonly record: (entries: [string, unknown][]) => unknown;
  readonly set: (members: unknown[]) => unknown;
}

function rebuilt(shape: Shape, value: unknown, how: Rebuilding): unknown {
  switch (shape.kind) {
    case "bool":
    case "int":
      return value;
    case "enum":
      return shape.isSymmetric ? how.rename(value as string) : value;
    case "optional":
      return value === null ? null : rebuilt(shape.of, value, how);
    case "union":
      return rebuilt(new Map(shape.cases).get(tagOf(value) as string) as Shape, value, how);
    case "struct": {
      const entries = shape.fields.map(([name, field]): [string, unknown] => [
        shape.keys ? how.rename(name) : name,
        rebuilt(field, Reflect.get(value as object, name), how),
      ]);
      return shape.keys ? how.record(entries) : Object.fromEntries(entries);
    }
    case "set":
    case "collection": {
      const { of } = shape;
      const members = [...(copiesIn(value) ?? [])].flatMap(([member, copies]) => new Array(copies).fill(member));
      return how.set(of ? members.map((member) => rebuilt(of, member, how)) : members);
    }
    default:
      return (value as unknown[]).map((item, number) => rebuilt(itemOf(shape, number), item, how));
  }
}

function itemOf(shape: Shape, number: number): Shape {
  return shape.kind === "tuple" ? shape.items[number] : (shape as ShapeOf<"array" | "list">).of;
}
