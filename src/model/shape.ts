/** A value that a set can hold. */
export type Scalar = boolean | number | string;

/** What a schema is at run time. `size` counts the scalars in it, and `depth` its nesting. */
export type Shape = { readonly size: number; readonly depth: number } & (
  | { readonly kind: "bool" }
  | { readonly kind: "int"; readonly min: number; readonly max: number }
  | { readonly kind: "enum"; readonly values: readonly string[] }
  | { readonly kind: "optional"; readonly of: Shape }
  | { readonly kind: "struct"; readonly fields: readonly (readonly [string, Shape])[] }
  | { readonly kind: "array" | "list"; readonly of: Shape; readonly length: number }
  | { readonly kind: "set"; readonly members: readonly Scalar[] }
);
