// A variant is a value of a sum type, such as `Idle` or `Some(3)`. JavaScript has several ways to hold one.
import { isPlainObject } from "../../base/show.ts";

const MARK = Symbol("variant");
const DISCRIMINANTS = ["tag", "kind", "type"];

export interface Variant {
  readonly [MARK]: true;
  readonly tag: string;
  readonly value: unknown;
}

/** The variant that a decoded ITF record stands for, if it has the form of one. */
export function variantOf(fields: Record<string, unknown>): Variant | undefined {
  const { tag, value } = fields;
  if (typeof tag !== "string" || !("value" in fields) || Object.keys(fields).length !== 2) return undefined;
  return { [MARK]: true, tag, value };
}

export function isVariant(value: unknown): value is Variant {
  return typeof value === "object" && value !== null && MARK in value;
}

/** A variant in the form of the model's value, so that the two can be compared. */
export function inFormOf(modelled: unknown, { tag, value }: Variant): unknown {
  const union = isPlainObject(modelled) ? modelled : {};
  const discriminant = DISCRIMINANTS.find((name) => union[name] === tag);
  if (discriminant !== undefined) return asUnion(union, discriminant, tag, value);
  if (isUnit(value) && (tag !== "Some" || modelled === tag)) {
    return tag !== "None" || modelled === tag ? tag : modelled === undefined ? undefined : null;
  }
  return tag === "Some" && modelled !== null && modelled !== undefined ? value : { tag, value };
}

/** A value as it would be written in a label or as a key: a variant that carries nothing is its tag. */
export function bare(value: unknown): unknown {
  return isVariant(value) && isUnit(value.value) ? value.tag : value;
}

/** `{ tag, value }`, or with a record's fields beside the tag. In a schema, the fields of other cases are null. */
function asUnion(modelled: Record<string, unknown>, discriminant: string, tag: string, value: unknown): unknown {
  const unused = Object.entries(modelled).filter(([, item]) => item === null);
  const base = { ...Object.fromEntries(unused), [discriminant]: tag };
  const isHeld = modelled.value !== null && modelled.value !== undefined;
  if (isUnit(value) && !isHeld) return base;
  if (!isPlainObject(value) || isVariant(value) || discriminant in value) return { ...base, value };
  // A record may have a field of its own that is called `value`.
  const isWhole = "value" in value ? isPlainObject(modelled.value) && "value" in modelled.value : isHeld;
  return isWhole ? { ...base, value } : { ...base, ...value };
}

/** Quint writes the empty tuple, and Apalache `{ tag: "UNIT" }` for a Quint spec or a value of type UNIT for TLA+. */
function isUnit(value: unknown): boolean {
  if (typeof value === "string") return /^u_OF_UNIT$/i.test(value);
  if (Array.isArray(value)) return value.length === 0;
  return isPlainObject(value) && Object.entries(value).every(([name, item]) => name === "tag" && item === "UNIT");
}
