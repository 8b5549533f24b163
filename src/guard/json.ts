// Turns any value into JSON. It never throws: by the time that there is a result, the effect has happened.

import { EventEmitter } from "node:events";
import { isA } from "../base/realms.ts";
import { isPlainObject } from "../base/show.ts";

// biome-ignore lint/suspicious/noConfusingVoidType: a function that returns nothing gives `void`.
type Nothing = undefined | void;
type Dropped = ((...args: never[]) => unknown) | symbol | { emit: unknown; setMaxListeners: unknown };
type Item<T> = T extends Nothing | Dropped ? null : Json<T>;

/** What a value of type `T` is after it has been recorded: a Date or a bigint is a string, and methods are gone. */
export type Json<T> = unknown extends T
  ? T
  : T extends string | number | boolean | null | Nothing
    ? T
    : T extends bigint
      ? string
      : T extends { toJSON(): infer Plain }
        ? Json<Plain>
        : T extends Dropped
          ? undefined
          : T extends ReadonlyMap<infer Key, infer Value>
            ? [Item<Key>, Item<Value>][]
            : T extends ReadonlySet<infer Member>
              ? Item<Member>[]
              : T extends readonly unknown[]
                ? { -readonly [Index in keyof T]: Item<T[Index]> }
                : T extends ArrayBufferView
                  ? Record<string, number>
                  : {
                      [Key in keyof T as Key extends symbol ? never : T[Key] extends Dropped ? never : Key]: Json<
                        T[Key]
                      >;
                    };

export interface JsonStyle {
  /** Whether a class's getters count as fields, as `ok` and `status` do for a `Response`. */
  readonly getters?: boolean;
  /** Whether fields are put in order, so that equal values give equal text. */
  readonly sorted?: boolean;
  /** Sees each object first, and may give another in its place. */
  readonly replace?: (value: object) => unknown;
}

/** A getter may make a new object each time, and that one's getters others, without end. */
const GETTER_DEPTH = 2;

/** As `JSON.stringify` sees it, but a bigint is a string, a Map or a Set is a list, and cycles and sockets are left out. */
export function toJson(root: unknown, { getters = false, sorted = false, replace }: JsonStyle = {}): unknown {
  const path = new Set<object>();
  const seen = new Set<object>();
  let hasCycle = false;

  const attempt = (read: () => unknown, depth: number): unknown => {
    try {
      return convert(read(), depth);
    } catch {
      return undefined;
    }
  };
  const convert = (value: unknown, depth: number): unknown => {
    if (typeof value === "bigint") return String(value);
    if (typeof value === "function" || typeof value === "symbol") return undefined;
    if (typeof value !== "object" || value === null) return value;
    hasCycle ||= path.has(value);
    // Objects that refer to each other have too many paths to follow them all.
    if (hasCycle && seen.has(value)) return undefined;
    path.add(value);
    seen.add(value);
    try {
      return open(value, depth);
    } finally {
      path.delete(value);
    }
  };
  const open = (value: object, depth: number): unknown => {
    const fields = value as Record<string, unknown>;
    const other = replace?.(value) ?? (typeof fields.toJSON === "function" ? fields.toJSON() : value);
    if (other !== value) return convert(other, depth);
    if (value instanceof EventEmitter) return undefined;
    if (Array.isArray(value) || isA(value, Map) || isA(value, Set))
      return Array.from(value as Iterable<unknown>, (item) => attempt(() => item, depth) ?? null);
    const own = new Set([...(isA(value, Error) ? ["name", "message"] : []), ...Object.keys(value)]);
    const names = [...own, ...(getters && depth < GETTER_DEPTH ? gettersOf(value) : [])];
    const entries = (sorted ? names.sort() : names).map((name) => [
      name,
      attempt(() => fields[name], own.has(name) ? depth : depth + 1),
    ]);
    return Object.fromEntries(entries.filter(([, field]) => field !== undefined));
  };
  return attempt(() => root, 0);
}

function gettersOf(value: object): string[] {
  if (isPlainObject(value) || ArrayBuffer.isView(value)) return [];
  const names: string[] = [];
  let type = Object.getPrototypeOf(value);
  for (; type && Object.getPrototypeOf(type); type = Object.getPrototypeOf(type)) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(type))) if (get) names.push(name);
  }
  return names;
}

/** Text that is equal for equal values. */
export function canonical(value: unknown, style: JsonStyle = {}): string {
  return JSON.stringify(toJson(value, { ...style, sorted: true }) ?? null);
}

const ERRORS: Readonly<Record<string, ErrorConstructor | undefined>> = { TypeError, RangeError, SyntaxError };

/** An error with its causes, which `JSON.stringify` would leave out. */
export function errorToJson(error: unknown, depth = 0): unknown {
  if (!isA(error, Error)) return { thrown: toJson(error) };
  const { cause, ...fields } = toJson({ ...error, name: error.name, message: error.message }) as { cause?: unknown };
  return error.cause === undefined || depth > 5 ? { fields } : { fields, cause: errorToJson(error.cause, depth + 1) };
}

export function errorFromJson(json: unknown): unknown {
  const { thrown, fields, cause } = json as { thrown?: unknown; fields?: Error; cause?: unknown };
  if (!fields) return thrown;
  const Type = (Object.hasOwn(ERRORS, fields.name) && ERRORS[fields.name]) || Error;
  return Object.assign(new Type(fields.message, cause ? { cause: errorFromJson(cause) } : {}), fields);
}
