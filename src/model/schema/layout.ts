import { pathTo } from "../../base/show.ts";
import type { Scalar, Shape } from "../shape.ts";

/** A run of bits inside one 32-bit word of a packed state. */
export interface Cell {
  readonly word: number;
  readonly shift: number;
  readonly bits: number;
}

/**
 * Where each part of a state lives. It mirrors the schema, with arrays and lists unrolled. An object's `path` is such
 * as `jobs[].tags`, and so is the same for every item of an array.
 */
export type FieldLayout =
  | { readonly kind: "bool"; readonly cell: Cell }
  | { readonly kind: "int"; readonly cell: Cell; readonly min: number; readonly max: number }
  | { readonly kind: "enum"; readonly cell: Cell; readonly values: readonly string[] }
  | { readonly kind: "optional"; readonly present: Cell; readonly of: FieldLayout }
  | {
      readonly kind: "struct";
      readonly path: string;
      readonly fields: ReadonlyMap<string, FieldLayout>;
      /** The keys of an unpacked value, joined. JavaScript puts whole numbers first. */
      readonly keyOrder: string;
      /** Those of its fields that hold objects. */
      readonly objects: readonly (readonly [string, FieldLayout])[];
    }
  | { readonly kind: "array"; readonly path: string; readonly items: readonly FieldLayout[] }
  | { readonly kind: "list"; readonly path: string; readonly length: Cell; readonly items: readonly FieldLayout[] }
  | {
      readonly kind: "set";
      readonly path: string;
      readonly parts: readonly { readonly cell: Cell; readonly members: readonly Scalar[] }[];
    };

export interface Layout {
  readonly root: FieldLayout;
  /** Words in a packed state. */
  readonly width: number;
}

const SET_PART = 16;

/**
 * Gives each scalar the fewest bits that hold it, in the first word with room. No cell straddles two words. The bits
 * of an absent value and of a list's unused items are zero, so equal states pack to equal words.
 */
export function layOut(shape: Shape): Layout {
  const used: number[] = [0];
  let firstOpen = 0;

  function cellFor(values: number): Cell {
    const bits = 32 - Math.clz32(values - 1);
    if (bits === 0) return { word: 0, shift: 0, bits };
    while (used[firstOpen] === 32) firstOpen++;
    let word = Math.max(firstOpen, used.length - 8);
    while (word < used.length && used[word] + bits > 32) word++;
    const shift = used[word] ?? 0;
    used[word] = shift + bits;
    return { word, shift, bits };
  }

  const itemsOf = (item: Shape, length: number, path: string): FieldLayout[] =>
    Array.from({ length }, () => place(item, `${path}[]`));

  function place(of: Shape, path: string): FieldLayout {
    switch (of.kind) {
      case "bool":
        return { kind: "bool", cell: cellFor(2) };
      case "int":
        return { kind: "int", cell: cellFor(of.max - of.min + 1), min: of.min, max: of.max };
      case "enum":
        return { kind: "enum", cell: cellFor(of.values.length), values: of.values };
      case "optional":
        return { kind: "optional", present: cellFor(2), of: place(of.of, path) };
      case "struct": {
        const fields = of.fields.map(([name, field]) => [name, place(field, pathTo(path, name))] as const);
        return {
          kind: "struct",
          path,
          fields: new Map(fields),
          keyOrder: Object.keys(Object.fromEntries(fields)).join(),
          objects: fields.filter(([, one]) => holdsObjects(one)),
        };
      }
      case "array":
        return { kind: "array", path, items: itemsOf(of.of, of.length, path) };
      case "list":
        return { kind: "list", path, length: cellFor(of.length + 1), items: itemsOf(of.of, of.length, path) };
      case "set": {
        const parts = [];
        for (let from = 0; from < of.members.length; from += SET_PART) {
          const members = of.members.slice(from, from + SET_PART);
          parts.push({ cell: cellFor(2 ** members.length), members });
        }
        return { kind: "set", path, parts };
      }
    }
  }

  const root = place(shape, "");
  return { root, width: used.length };
}

export function holdsObjects(place: FieldLayout | undefined): boolean {
  return place !== undefined && "path" in (place.kind === "optional" ? place.of : place);
}

/** The mask of a cell's value, before it is shifted into place. */
export function maskOf(cell: Cell): number {
  return ~(-1 << cell.bits);
}

/** Calls `visit` with every cell of a place. */
export function forEachCell(place: FieldLayout, visit: (cell: Cell) => void): void {
  if ("cell" in place) visit(place.cell);
  if (place.kind === "list") visit(place.length);
  if (place.kind === "set") for (const part of place.parts) visit(part.cell);
  if (place.kind === "struct") for (const field of place.fields.values()) forEachCell(field, visit);
  if ("items" in place) for (const item of place.items) forEachCell(item, visit);
  if (place.kind === "optional") {
    visit(place.present);
    forEachCell(place.of, visit);
  }
}
