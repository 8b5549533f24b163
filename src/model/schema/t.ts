import { refuseStray } from "../../base/options.ts";
import { show } from "../../base/show.ts";
import { ModelError } from "../model-error.ts";
import type { Scalar, Shape } from "../shape.ts";

/** Describes the values of type `T` that a field may take. Build one with `t`. */
export type Schema<T = unknown> = Shape & { readonly type?: T };

/** The type of the values that a schema describes. */
export type Infer<S> = S extends { readonly type?: infer T } ? T : never;

export type Fields = Readonly<Record<string, Schema>>;
export type StateOf<F extends Fields> = { -readonly [K in keyof F]: Infer<F[K]> };

const MAX_SIZE = 16_384;
const MAX_DEPTH = 32;
const MAX_INT_VALUES = 2 ** 31;
const MAX_CHOICES = 4096;
const SCALAR = { size: 1, depth: 0 } as const;

/** The schemas. Every one is finite, which is what lets a state pack into a few words. */
export const t = {
  bool: { kind: "bool", ...SCALAR } as Schema<boolean>,

  /** A whole number from `min` to `max`, both included. */
  int(min: number, max: number, ...stray: never[]): Schema<number> {
    refuseStray(stray, { owner: "t.int", refuse });
    const call = `t.int(${show(min)}, ${show(max)})`;
    if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max)) refuse(`${call} needs two whole numbers.`);
    if (min > max) refuse(`${call} is empty: the least value comes first.`);
    if (max - min >= MAX_INT_VALUES) refuse(`${call} spans more than the limit of 2^31 values.`);
    return { kind: "int", min, max, ...SCALAR };
  },

  /** One of the given strings. */
  enum<const V extends readonly string[]>(...values: V): Schema<V[number]> {
    if (values.length === 0 || values.some((value) => typeof value !== "string")) {
      refuse('t.enum needs one or more strings, as in t.enum("idle", "paid").');
    }
    if (values.length > MAX_CHOICES) refuse(`t.enum has more than the limit of ${MAX_CHOICES} values.`);
    refuseRepeats("t.enum", values);
    return { kind: "enum", values, ...SCALAR };
  },

  /** A value, or `null` for none. */
  optional<T>(of: Schema<T>, ...stray: never[]): Schema<T | null> {
    refuseStray(stray, { owner: "t.optional", refuse });
    const inner = shapeOf(of, "t.optional");
    return inner.kind === "optional" ? inner : limited({ kind: "optional", of: inner, ...around(inner, 1) });
  },

  /** An object with exactly these fields. */
  struct<const F extends Fields>(fields: F, ...stray: never[]): Schema<StateOf<F>> {
    refuseStray(stray, { owner: "t.struct", refuse });
    if (typeof fields !== "object" || fields === null) refuse(`Expected an object of schemas; got ${show(fields)}.`);
    return struct(Object.entries(fields));
  },

  /** An array of exactly `length` items. */
  array<T>(of: Schema<T>, length: number, ...stray: never[]): Schema<T[]> {
    refuseStray(stray, { owner: "t.array", refuse });
    return sequence("array", of, length);
  },

  /** An array of at most `maxLength` items. */
  list<T>(of: Schema<T>, maxLength: number, ...stray: never[]): Schema<T[]> {
    refuseStray(stray, { owner: "t.list", refuse });
    return sequence("list", of, maxLength);
  },

  /** An object with one value for each key. */
  record<const K extends string | number, T>(
    keys: readonly K[],
    of: Schema<T>,
    ...stray: never[]
  ): Schema<Record<K, T>> {
    refuseStray(stray, { owner: "t.record", refuse });
    if (!Array.isArray(keys)) refuse(`t.record needs an array of keys first; got ${show(keys)}.`);
    refuseRepeats("t.record", keys.map(String));
    return struct(keys.map((key) => [String(key), of]));
  },

  /** A native `Set` of booleans, whole numbers or enum values. */
  set<T extends Scalar>(of: Schema<T>, ...stray: never[]): Schema<Set<T>> {
    refuseStray(stray, { owner: "t.set", refuse });
    const members = membersOf(shapeOf(of, "t.set"));
    return { kind: "set", members, size: members.length, depth: 1 };
  },
} as const;

function struct(entries: readonly (readonly [string, unknown])[]): Shape {
  const fields = entries.map(([name, of]) => [name, shapeOf(of, `The field ${show(name)}`)] as const);
  if (fields.some(([name]) => name === "__proto__")) refuse('A field cannot be called "__proto__".');
  const size = fields.reduce((sum, [, of]) => sum + of.size, 0);
  const depth = fields.reduce((most, [, of]) => Math.max(most, of.depth), 0) + 1;
  return limited({ kind: "struct", fields, size: Math.max(size, 1), depth });
}

function sequence(kind: "array" | "list", of: unknown, length: number): Shape {
  const inner = shapeOf(of, `t.${kind}`);
  if (!Number.isInteger(length) || length < 0) refuse(`t.${kind} needs a length of 0 or more; got ${show(length)}.`);
  return limited({ kind, of: inner, length, ...around(inner, length) });
}

function membersOf(shape: Shape): readonly Scalar[] {
  if (shape.kind === "bool") return [false, true];
  if (shape.kind === "enum") return shape.values;
  if (shape.kind !== "int") return refuse("t.set holds only t.bool, t.int or t.enum.");
  if (shape.max - shape.min >= MAX_CHOICES) refuse(`t.set has more than the limit of ${MAX_CHOICES} possible members.`);
  return Array.from({ length: shape.max - shape.min + 1 }, (_, offset) => shape.min + offset);
}

function around(inner: Shape, copies: number): { size: number; depth: number } {
  return { size: inner.size * copies + 1, depth: inner.depth + 1 };
}

function limited(shape: Shape): Shape {
  if (shape.size > MAX_SIZE) refuse(`The state would hold ${shape.size} values; the limit is ${MAX_SIZE}.`);
  if (shape.depth > MAX_DEPTH) refuse(`The schema nests deeper than the limit of ${MAX_DEPTH}.`);
  return shape;
}

function shapeOf(value: unknown, user: string): Shape {
  if (typeof value === "object" && value !== null && "kind" in value && "size" in value) return value as Shape;
  return refuse(`${user} needs a schema such as t.bool or t.int(0, 3); got ${show(value)}.`);
}

function refuseRepeats(user: string, names: readonly string[]): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) refuse(`${user} lists ${show(name)} twice.`);
    seen.add(name);
  }
}

function refuse(message: string): never {
  throw new ModelError("bad-schema", message, new Error());
}
