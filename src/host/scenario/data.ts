// The values that pass between processes and services, each kept once.
import { types } from "node:util";
import type { Datum, Reply } from "../../model/scenario/code.ts";
import { type Flat, flatten, NotData, unflatten } from "./flat.ts";
import { privatesOf } from "./hidden.ts";

/** A Map takes it for 0. */
const MINUS_ZERO = {};

/** Room for the longest key so far. */
let words = new Int32Array(256);

/** Keeps each flat value once, as four bytes a token. */
export class FlatTable<T> {
  private readonly byKey = new Map<string, T>();
  private readonly numbers = new Map<unknown, number>();
  private readonly tokens: unknown[] = [];

  keyOf(flat: Flat): string {
    if (words.length < flat.length) words = new Int32Array(2 * flat.length);
    for (let at = 0; at < flat.length; at++) {
      const token = Object.is(flat[at], -0) ? MINUS_ZERO : flat[at];
      let number = this.numbers.get(token);
      if (number === undefined) {
        number = this.tokens.push(flat[at]) - 1;
        this.numbers.set(token, number);
      }
      words[at] = number;
    }
    return Buffer.from(words.buffer).toString("latin1", 0, 4 * flat.length);
  }

  flatOf(key: string): Flat {
    const flat = new Array(key.length / 4);
    Buffer.from(words.buffer).write(key, "latin1");
    for (let at = 0; at < flat.length; at++) flat[at] = this.tokens[words[at]];
    return flat;
  }

  intern(flat: Flat, make: (key: string) => T): T {
    const key = this.keyOf(flat);
    const known = this.byKey.get(key);
    if (known) return known;
    const made = make(key);
    this.byKey.set(key, made);
    return made;
  }
}

export interface StoredDatum extends Datum {
  flat(): Flat;
}

class TableDatum implements StoredDatum {
  readonly id: number;
  private readonly table: FlatTable<unknown>;
  private readonly key: string;

  constructor(id: number, table: FlatTable<unknown>, key: string) {
    this.id = id;
    this.table = table;
    this.key = key;
  }

  flat(): Flat {
    return this.table.flatOf(this.key);
  }

  copy(): unknown {
    return unflatten(this.flat());
  }
}

export class Data {
  private readonly table = new FlatTable<StoredDatum>();
  private readonly replies: Reply[] = [];
  private count = 0;

  of(flat: Flat): StoredDatum {
    return this.table.intern(flat, (key) => new TableDatum(this.count++, this.table, key));
  }

  replyOf(threw: boolean, flat: Flat): Reply {
    const value = this.of(flat);
    const id = 2 * value.id + Number(threw);
    this.replies[id] ??= { id, threw, value };
    return this.replies[id];
  }
}

/**
 * Copies what crosses between a process and a service. An `AbortSignal` stays behind, and goes to `onSignal`. An error
 * is copied even if some of its fields cannot be, such as a request that it refers to.
 */
export function outgoing(value: unknown, onSignal?: (signal: AbortSignal) => void): Flat {
  const special = (part: object): { kept: undefined } | undefined => {
    if (onSignal && part instanceof AbortSignal) return { kept: onSignal(part) as undefined };
    if (typeof part === "function" || types.isNativeError(part) || part instanceof DOMException) return undefined;
    const [hidden] =
      types.isProxy(part) || Buffer.isBuffer(part) || part instanceof URL || part instanceof URLSearchParams
        ? []
        : privatesOf(part);
    if (hidden) throw new NotData(`is a ${part.constructor?.name}, with the private field ${hidden[0]}`);
    return undefined;
  };
  try {
    return flatten(value, special);
  } catch (error) {
    if (!(error instanceof NotData) || !types.isNativeError(value)) throw error;
    const fields = Object.entries(value).filter(([, field]) => Object(field) !== field);
    const copy = Object.assign(new Error(value.message), Object.fromEntries(fields));
    return flatten(Object.setPrototypeOf(copy, Object.getPrototypeOf(value)), () => undefined);
  }
}

/** Any value as data that JSON, `show` and the comparison of states all understand. */
export function plainOf(value: unknown, ancestors: readonly unknown[] = []): unknown {
  if (typeof value === "function" || typeof value === "symbol") return undefined;
  if (typeof value !== "object" || value === null) return value;
  if (ancestors.includes(value)) return "(a cycle)";
  const inner = (part: unknown): unknown => plainOf(part, [...ancestors, value]);
  if (Array.isArray(value)) return Array.from(value, inner);
  if (types.isSet(value)) return new Set([...value].map(inner));
  if (types.isMap(value)) return new Map([...value].map(([key, item]) => [inner(key), inner(item)]));
  if (ArrayBuffer.isView(value))
    return `0x${Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("hex")}`;
  if (types.isDate(value) || value instanceof URL) return value.toJSON();
  if (types.isRegExp(value) || value instanceof URLSearchParams) return String(value);
  const own = types.isNativeError(value) ? { name: value.name, message: value.message, ...(value as object) } : value;
  const fields = [...Object.entries(own), ...(types.isNativeError(value) ? [] : privatesOf(value))];
  return Object.fromEntries(
    fields.map(([key, field]) => [key, inner(field)]).filter(([, field]) => field !== undefined),
  );
}
