/** A value that a native Set holds by value. */
export type Scalar = boolean | number | string;

/**
 * What a schema is at run time. `scalars` counts those in it, and `depth` its nesting. Its JSON is part of a saved
 * search's identity.
 */
export type Shape = { readonly scalars: number; readonly depth: number } & (
  | { readonly kind: "bool" }
  | { readonly kind: "int"; readonly min: number; readonly max: number }
  | { readonly kind: "enum"; readonly values: readonly string[]; readonly isSymmetric?: true }
  | { readonly kind: "optional"; readonly of: Shape }
  /** With `keys`, it is a record over those symmetric values. */
  | { readonly kind: "struct"; readonly fields: readonly (readonly [string, Shape])[]; readonly keys?: Shape }
  /** Each case is a struct whose first field is `type`. */
  | { readonly kind: "union"; readonly cases: readonly (readonly [string, Shape])[] }
  | { readonly kind: "tuple"; readonly items: readonly Shape[] }
  | { readonly kind: "array" | "list"; readonly of: Shape; readonly length: number }
  /** A few scalars, each with a bit of its own. It has `of` only if they are symmetric. */
  | { readonly kind: "set"; readonly members: readonly Scalar[]; readonly of?: Shape }
  /** Any other set, or a bag. A member gets its bits when it first occurs. */
  | {
      readonly kind: "collection";
      readonly form: "native" | "set" | "bag";
      readonly of: Shape;
      readonly maxCopies: number;
    }
);

export type ShapeOf<K extends Shape["kind"]> = Shape & { readonly kind: K };

/** Describes the values of type `T` that a field may take. Build one with `t`. */
export type Schema<T = unknown> = Shape & { readonly type?: T };

/** The type of the values that a schema describes. */
export type Infer<S> = S extends { readonly type?: infer T } ? T : never;

export function isShape(value: unknown): value is Shape {
  return typeof value === "object" && value !== null && typeof (value as Shape).kind === "string" && "scalars" in value;
}

/** A shape and all those inside it. */
export function shapesIn(shape: Shape): Set<Shape> {
  const found = new Set([shape]);
  for (const next of found) {
    if ("of" in next && next.of) found.add(next.of);
    if (next.kind === "struct" && next.keys) found.add(next.keys);
    if (next.kind === "tuple") for (const item of next.items) found.add(item);
    if (next.kind === "struct") for (const [, field] of next.fields) found.add(field);
    if (next.kind === "union") for (const [, each] of next.cases) found.add(each);
  }
  return found;
}

/** The names of each `t.symmetric` in a shape that has more than one. */
export function symmetriesIn(shape: Shape): (readonly string[])[] {
  const sorts = new Map<string, readonly string[]>();
  for (const each of shapesIn(shape)) {
    if (each.kind === "enum" && each.isSymmetric && each.values.length > 1)
      sorts.set(JSON.stringify(each.values), each.values);
  }
  return [...sorts.values()];
}
