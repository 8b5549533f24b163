import { pathTo } from "../../base/show.ts";
import type { Scalar, Shape, ShapeOf } from "../shape.ts";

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
  /** Its values count from 1, so that a renaming can tell the first from a cell that is not in use. */
  | { readonly kind: "symmetric"; readonly cell: Cell; readonly values: readonly string[] }
  | { readonly kind: "optional"; readonly present: Cell; readonly of: FieldLayout }
  | { readonly kind: "union"; readonly tag: Cell; readonly cases: ReadonlyMap<string, FieldLayout> }
  | {
      readonly kind: "struct";
      readonly path: string;
      readonly fields: ReadonlyMap<string, FieldLayout>;
      /** The keys of an unpacked value, joined. JavaScript puts whole numbers first. */
      readonly keyOrder: string;
      /** Those of its fields that hold objects. */
      readonly objects: readonly (readonly [string, FieldLayout])[];
    }
  | ({ readonly kind: "array" } & Items)
  | ({ readonly kind: "list"; readonly length: Cell } & Items)
  | {
      readonly kind: "set";
      readonly path: string;
      readonly parts: readonly { readonly cell: Cell; readonly members: readonly Scalar[] }[];
    }
  | CollectionLayout;

interface Items {
  readonly path: string;
  readonly items: readonly FieldLayout[];
  /** A tuple's items may differ in kind. */
  readonly isMixed?: true;
}

/** It has no cells of its own: `Slots` gives them out. They lie `base` words further on. */
export interface CollectionLayout {
  readonly kind: "collection";
  readonly path: string;
  readonly id: number;
  readonly shape: ShapeOf<"collection">;
  readonly base: number;
}

export interface Layout {
  readonly root: FieldLayout;
  /** Words in a packed state. */
  readonly width: number;
  readonly collections: readonly CollectionLayout[];
}

const SET_PART = 16;
const BINDING_BITS = 18;

/**
 * Gives each scalar the fewest bits that hold it, in the first word with room. No cell straddles two words. The bits
 * of an absent value, of a union's other cases and of a list's unused items are zero, so equal states pack to equal
 * words. The first of them is word `base`.
 */
export function layOut(shape: Shape, base = 0, rootPath = ""): Layout {
  const collections: CollectionLayout[] = [];
  const used: number[] = [0];
  let firstOpen = 0;

  function cellFor(values: number): Cell {
    const bits = bitsFor(values);
    if (bits === 0) return { word: 0, shift: 0, bits };
    while (used[firstOpen] === 32) firstOpen++;
    let word = Math.max(firstOpen, used.length - 8);
    while (word < used.length && used[word] + bits > 32) word++;
    const shift = used[word] ?? 0;
    used[word] = shift + bits;
    return { word: base + word, shift, bits };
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
        if (of.isSymmetric) return { kind: "symmetric", cell: cellFor(of.values.length + 1), values: of.values };
        return { kind: "enum", cell: cellFor(of.values.length), values: of.values };
      case "optional":
        return { kind: "optional", present: cellFor(2), of: place(of.of, path) };
      case "union": {
        const tag = cellFor(of.cases.length);
        return { kind: "union", tag, cases: new Map(of.cases.map(([name, fields]) => [name, place(fields, path)])) };
      }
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
      case "tuple":
        return { kind: "array", path, isMixed: true, items: of.items.map((item, at) => place(item, pathTo(path, at))) };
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
      case "collection":
        collections.push({ kind: "collection", path, id: collections.length, shape: of, base });
        return collections[collections.length - 1];
    }
  }

  const root = place(shape, rootPath);
  return { root, width: used.length, collections };
}

export function bitsFor(values: number): number {
  return 32 - Math.clz32(values - 1);
}

export function holdsObjects(place: FieldLayout | undefined): boolean {
  if (place?.kind === "optional") return holdsObjects(place.of);
  return place !== undefined && (place.kind === "union" || "path" in place);
}

/** The mask of a cell's value, before it is shifted into place. */
export function maskOf(cell: Cell): number {
  return ~(-1 << cell.bits);
}

/** Calls `visit` with every cell of a place, and with every collection in it. */
export function forEachCell(place: FieldLayout, visit: (cell: Cell | CollectionLayout) => void): void {
  if ("cell" in place) visit(place.cell);
  if (place.kind === "collection") visit(place);
  if (place.kind === "list") visit(place.length);
  if (place.kind === "set") for (const part of place.parts) visit(part.cell);
  if (place.kind === "struct") for (const field of place.fields.values()) forEachCell(field, visit);
  if ("items" in place) for (const item of place.items) forEachCell(item, visit);
  if (place.kind === "union") {
    visit(place.tag);
    for (const each of place.cases.values()) forEachCell(each, visit);
  }
  if (place.kind === "optional") {
    visit(place.present);
    forEachCell(place.of, visit);
  }
}

/** A step is the state before it, the state after it, and in one more word the number of its binding. */
export function stepShapeOf(state: Shape): Shape {
  const binding: Shape = { kind: "int", min: 0, max: 2 ** BINDING_BITS - 1, scalars: 1, depth: 0 };
  const fields = Object.entries({ before: state, after: state, binding });
  return { kind: "struct", fields, scalars: 2 * state.scalars + 1, depth: state.depth + 1 };
}

/** The layout of `stepShapeOf(state)`, in which each state has the words that it has alone. */
export function layOutStep(state: Shape, spareWords: number): Layout {
  const before = layOut(state, 0, "before");
  const half = before.width + spareWords;
  const cell = { word: 2 * half, shift: 0, bits: BINDING_BITS };
  const objects = Object.entries({ before: before.root, after: layOut(state, half, "after").root });
  const fields = new Map(objects).set("binding", { kind: "int", cell, min: 0, max: maskOf(cell) });
  const root: FieldLayout = { kind: "struct", path: "", fields, keyOrder: [...fields.keys()].join(), objects };
  return { root, width: 2 * half + 1, collections: before.collections };
}
