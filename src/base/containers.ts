// The kinds of object that count as data, as in the state of a system, and what is wrong with any other.
import { isBag, isSelection, isValueSet } from "./bags.ts";
import { isPlainObject, pathTo, show } from "./show.ts";

export const MAX_DEPTH = 200;

export interface Container {
  /** Starts its encoding. */
  readonly tag: number;
  /** Whether iterating it gives pairs of a key and a value. */
  readonly keyed: boolean;
  /** Whether the order of its members tells two of them apart. */
  readonly ordered: boolean;
}

export const OBJECT: Container = { tag: 16, keyed: true, ordered: false };
export const ARRAY: Container = { tag: 17, keyed: false, ordered: true };
export const RECORD: Container = { tag: 18, keyed: true, ordered: false };
const SET: Container = { tag: 19, keyed: false, ordered: false };
const MAP: Container = { tag: 20, keyed: true, ordered: false };
const LIST: Container = { tag: 21, keyed: false, ordered: true };
const STACK: Container = { tag: 22, keyed: false, ordered: true };
const IMMUTABLE_SET: Container = { tag: 23, keyed: false, ordered: false };
const IMMUTABLE_MAP: Container = { tag: 24, keyed: true, ordered: false };
const ORDERED_SET: Container = { tag: 25, keyed: false, ordered: true };
const ORDERED_MAP: Container = { tag: 26, keyed: true, ordered: true };
export const BAG: Container = { tag: 27, keyed: true, ordered: false };

/** Immutable.js is known by the markers that its own `isMap` and the like test, so it need not be imported. */
export function containerOf(value: object): Container | undefined {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype) return OBJECT;
  if (prototype === Array.prototype) return ARRAY;
  if (prototype === Set.prototype) return SET;
  if (prototype === Map.prototype) return MAP;
  if ("@@__IMMUTABLE_RECORD__@@" in value) return RECORD;
  if ("@@__IMMUTABLE_LIST__@@" in value) return LIST;
  if ("@@__IMMUTABLE_STACK__@@" in value) return STACK;
  const ordered = "@@__IMMUTABLE_ORDERED__@@" in value;
  if ("@@__IMMUTABLE_MAP__@@" in value) return ordered ? ORDERED_MAP : IMMUTABLE_MAP;
  if ("@@__IMMUTABLE_SET__@@" in value) return ordered ? ORDERED_SET : IMMUTABLE_SET;
  if (isPlainObject(value)) return OBJECT;
  if (isBag(value)) return BAG;
  if (isValueSet(value)) return SET;
  return isSelection(value) ? ARRAY : fromAnotherRealm(prototype);
}

export function recordName({ constructor: type }: object): string {
  return Reflect.get(type, "displayName") ?? type.name;
}

/** A test runner's sandbox has its own Array, Set and Map. A subclass is one step further from the root. */
function fromAnotherRealm(prototype: object): Container | undefined {
  if (!isPlainObject(prototype)) return undefined;
  if (Array.isArray(prototype)) return ARRAY;
  const tag = Reflect.get(prototype, Symbol.toStringTag);
  return tag === "Set" ? SET : tag === "Map" ? MAP : undefined;
}

/** Says where a value is not data, such as `jobs[0].run is a function`. It is slow, and looks at everything. */
export function flawIn(value: unknown, path = "", ancestors: readonly object[] = []): string | undefined {
  const place = path || "the state";
  if (typeof value === "function" || typeof value === "symbol") return `${place} is a ${typeof value}`;
  if (typeof value !== "object" || value === null) return undefined;
  if (ancestors.includes(value)) return `${place} is a cycle: it refers to an object that contains it`;
  if (ancestors.length >= MAX_DEPTH) return `it is nested more than ${MAX_DEPTH} levels deep`;
  const kind = containerOf(value);
  if (kind === undefined) {
    if ("@@__IMMUTABLE_SEQ__@@" in value) return `${place} is a lazy Seq`;
    return `${place} is an instance of ${value.constructor?.name ? `the class ${value.constructor.name}` : "a class"}`;
  }
  if (kind === OBJECT && Object.getOwnPropertySymbols({ ...value }).length > 0) return `${place} has a symbol as a key`;
  const named = kind === ARRAY ? Object.keys(value).find((key) => !/^\d+$/.test(key)) : undefined;
  if (named !== undefined) return `${place} is an array that also has the field ${show(named)}`;

  const members =
    kind === OBJECT ? Object.entries(value) : [...(isBag(value) ? value.copies : (value as Iterable<unknown>))];
  const inside = [...ancestors, value];
  for (const [key, member] of kind.keyed ? (members as [unknown, unknown][]) : members.entries()) {
    const flaw =
      flawIn(key, `a key of ${place}`, inside) ??
      flawIn(member, pathTo(path, typeof key === "string" ? key : show(key)), inside);
    if (flaw) return flaw;
  }
  return undefined;
}
