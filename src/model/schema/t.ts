import { collectionUse } from "../../base/bags.ts";
import { refuseStray } from "../../base/options.ts";
import { isPlainObject, show } from "../../base/show.ts";
import { grouped } from "../../base/text.ts";
import { ModelError } from "../model-error.ts";
import { type Infer, isShape, type Scalar, type Schema, type Shape } from "../shape.ts";
import type { Collection } from "../values/types.ts";
import { universeOf } from "../values/universe.ts";

export type Fields = Readonly<Record<string, Schema>>;
export type StateOf<F extends Fields> = { -readonly [K in keyof F]: Infer<F[K]> };

/** The schema of some strings or numbers, which it lists and counts. */
export type ListedSchema<V> = Schema<V> & { readonly values: readonly V[]; readonly size: number };

type Flat<T> = { [K in keyof T]: T[K] } & {};
type Cases = Readonly<Record<string, Fields>>;
type UnionOf<C extends Cases> = { [K in keyof C & string]: Flat<{ type: K } & StateOf<C[K]>> }[keyof C & string];
type SetOf<T> = [T] extends [Scalar | null] ? Set<T> : Collection<T>;

const MAX_SIZE = 16_384;
const MAX_DEPTH = 32;
const MAX_INT_VALUES = 2 ** 31;
const MAX_CHOICES = 4096;
const MAX_LISTED = 2 ** 20;
const MAX_SYMMETRIC = 32;
const MAX_MEMBERS = 2 ** 31;
const MAX_COPIES = 65_535;
/** A collection counts as this many values, since what it will hold is not known. */
const COLLECTION_SIZE = 16;
const SCALAR = { scalars: 1, depth: 0 } as const;

/** The schemas. Every one is finite, which is what lets a state pack into a few words. */
export const t = {
  bool: { kind: "bool", ...SCALAR } as Schema<boolean>,

  /** A whole number from `min` to `max`, both included. */
  int(min: number, max: number, ...stray: never[]): ListedSchema<number> {
    refuseStray(stray, { owner: "t.int", refuse });
    const call = `t.int(${show(min)}, ${show(max)})`;
    if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max)) refuse(`${call} needs two whole numbers.`);
    if (min > max) refuse(`${call} is empty: the least value comes first.`);
    if (max - min >= MAX_INT_VALUES) refuse(`${call} spans more than the limit of 2^31 values.`);
    const shape: Shape = { kind: "int", min, max, ...SCALAR };
    let values: readonly Scalar[] | undefined;
    const get = (): readonly Scalar[] => {
      values ??= Object.freeze(scalarsOf(shape, MAX_LISTED) ?? refuse(`${call} has too many values to list.`));
      return values;
    };
    return counting(Object.defineProperty(shape, "values", { get }), max - min + 1);
  },

  /** One of the given strings. */
  enum<const V extends readonly string[]>(...values: V): ListedSchema<V[number]> {
    requireNames("t.enum", values, MAX_CHOICES, '"idle", "paid"');
    return counting({ kind: "enum", values: Object.freeze(values), ...SCALAR }, values.length);
  },

  /** An enum whose values the model treats alike. States that differ only by a renaming of them count as one. */
  symmetric<const V extends readonly string[]>(...values: V): ListedSchema<V[number]> {
    requireNames("t.symmetric", values, MAX_SYMMETRIC, '"a", "b", "c"');
    return counting({ kind: "enum", values: Object.freeze(values), isSymmetric: true, ...SCALAR }, values.length);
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

  /** One of several kinds of object. A value is `{ type: tag, ...fields }`. */
  union<const C extends Cases>(cases: C, ...stray: never[]): Schema<UnionOf<C>> {
    refuseStray(stray, { owner: "t.union", refuse });
    if (!isPlainObject(cases) || isShape(cases) || Object.keys(cases).length === 0) {
      refuse(`t.union needs the fields of each case, as in { ask: { from: Node }, stop: {} }; got ${show(cases)}.`);
    }
    const shapes = Object.entries(cases).map(([tag, fields]) => [tag, unionCase(tag, fields)] as const);
    return limited({
      kind: "union",
      cases: shapes,
      ...sumOf(
        shapes.map(([, shape]) => shape),
        0,
      ),
    });
  },

  /** An array with a schema for each place. */
  tuple<const S extends readonly Schema[]>(...items: S): Schema<{ -readonly [K in keyof S]: Infer<S[K]> }> {
    const shapes = items.map((item) => shapeOf(item, "Each argument of t.tuple"));
    return limited({ kind: "tuple", items: shapes, ...sumOf(shapes, 1) });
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

  /** An object with one value for each key. The keys are listed, or are the values of a t.enum, t.symmetric or t.int. */
  record<const K extends string | number, T>(
    keys: readonly K[] | Schema<K>,
    of: Schema<T>,
    ...stray: never[]
  ): Schema<Record<K, T>> {
    refuseStray(stray, { owner: "t.record", refuse });
    const names = isShape(keys) && keys.kind !== "bool" ? scalarsOf(keys, MAX_SIZE) : keys;
    if (!Array.isArray(names)) {
      const given = isShape(keys) ? "another schema" : show(keys);
      refuse(`t.record needs an array of keys first, or a t.enum, a t.symmetric or a small t.int; got ${given}.`);
    }
    refuseRepeats("t.record", names.map(String));
    const shape = struct(names.map((key) => [String(key), of]));
    return isShape(keys) && isSymmetric(keys) ? ({ ...shape, keys } as Shape) : shape;
  },

  /** A set of any values, which it compares by value. A set of scalars is a native `Set`. */
  set<T>(of: Schema<T>, ...stray: never[]): Schema<SetOf<T>> {
    refuseStray(stray, { owner: "t.set", refuse });
    const inner = shapeOf(of, "t.set");
    const members = scalarsOf(inner, MAX_CHOICES);
    if (members) return { kind: "set", members, scalars: members.length, depth: 1, ...(isSymmetric(inner) && { of }) };
    return collection((inner.kind === "optional" ? inner.of : inner).depth === 0 ? "native" : "set", inner, 1);
  },

  /** A set that may hold up to `maxCopies` of each member. */
  bag<T>(of: Schema<T>, maxCopies: number, ...stray: never[]): Schema<Collection<T>> {
    refuseStray(stray, { owner: "t.bag", refuse });
    const inner = shapeOf(of, "t.bag");
    if (!Number.isInteger(maxCopies) || maxCopies < 1 || maxCopies > MAX_COPIES) {
      refuse(`t.bag needs the most copies of one member, from 1 to ${MAX_COPIES}; got ${show(maxCopies)}.`);
    }
    return collection("bag", inner, maxCopies);
  },
} as const;

/** Plain JavaScript may ask for either name, and `undefined` would quietly make a comparison false. */
function counting<V>(shape: Shape, count: number): ListedSchema<V> {
  return Object.defineProperties(shape, { size: { value: count }, length: { value: count } }) as ListedSchema<V>;
}

function struct(entries: readonly (readonly [string, unknown])[]): Shape {
  const fields = entries.map(([name, of]) => [name, shapeOf(of, `The field ${show(name)}`)] as const);
  if (fields.some(([name]) => name === "__proto__")) refuse('A field cannot be called "__proto__".');
  return limited({
    kind: "struct",
    fields,
    ...sumOf(
      fields.map(([, of]) => of),
      1,
    ),
  });
}

function unionCase(tag: string, given: unknown): Shape {
  const fields = isShape(given) && given.kind === "struct" && !given.keys ? Object.fromEntries(given.fields) : given;
  if (!isPlainObject(fields) || isShape(fields)) {
    refuse(`The case ${show(tag)} of t.union needs an object of fields, such as { value: t.bool }, or {} for none.`);
  }
  if ("type" in fields) refuse(`The case ${show(tag)} of t.union cannot have a field "type", which holds its tag.`);
  return struct([["type", t.enum(tag)], ...Object.entries(fields)]);
}

function collection(form: "native" | "set" | "bag", of: Shape, maxCopies: number): Shape {
  const { count } = universeOf(of).numbering;
  if (count > MAX_MEMBERS) {
    const problem = `t.${form === "bag" ? form : "set"} would have ${count < 1e15 ? grouped(count) : "over 10^15"} possible members`;
    refuse(`${problem}; the limit is 2^31. Narrow the ranges and lengths in a member, or use a t.list.`);
  }
  collectionUse.isDeclared = true;
  return limited({ kind: "collection", form, of, maxCopies, scalars: COLLECTION_SIZE, depth: of.depth + 1 });
}

function sequence(kind: "array" | "list", of: unknown, length: number): Shape {
  const inner = shapeOf(of, `t.${kind}`);
  if (!Number.isInteger(length) || length < 0) refuse(`t.${kind} needs a length of 0 or more; got ${show(length)}.`);
  return limited({ kind, of: inner, length, ...around(inner, length) });
}

/** Every value of a scalar schema, unless it has more than `most`. */
function scalarsOf(shape: Shape, most: number): readonly Scalar[] | undefined {
  if (shape.kind === "bool") return [false, true];
  if (shape.kind === "enum") return shape.values;
  if (shape.kind !== "int" || shape.max - shape.min >= most) return undefined;
  return Array.from({ length: shape.max - shape.min + 1 }, (_, offset) => shape.min + offset);
}

function isSymmetric(shape: Shape): boolean {
  return shape.kind === "enum" && shape.isSymmetric === true;
}

function sumOf(parts: readonly Shape[], levels: number): { scalars: number; depth: number } {
  const scalars = parts.reduce((sum, part) => sum + part.scalars, 0);
  return { scalars: Math.max(scalars, 1), depth: parts.reduce((most, part) => Math.max(most, part.depth), 0) + levels };
}

function around(inner: Shape, copies: number): { scalars: number; depth: number } {
  return { scalars: inner.scalars * copies + 1, depth: inner.depth + 1 };
}

function limited(shape: Shape): Shape {
  if (shape.scalars > MAX_SIZE) refuse(`The state would hold ${shape.scalars} values; the limit is ${MAX_SIZE}.`);
  if (shape.depth > MAX_DEPTH) refuse(`The schema nests deeper than the limit of ${MAX_DEPTH}.`);
  return shape;
}

function shapeOf(value: unknown, user: string): Shape {
  if (isShape(value)) return value;
  return refuse(`${user} needs a schema such as t.bool or t.int(0, 3); got ${show(value)}.`);
}

function requireNames(user: string, names: readonly unknown[], most: number, example: string): void {
  if (names.length === 0 || names.some((name) => typeof name !== "string")) {
    refuse(`${user} needs one or more strings, as in ${user}(${example}).`);
  }
  if (names.length > most) refuse(`${user} has more than the limit of ${most} values.`);
  refuseRepeats(user, names as string[]);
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
