// Copies values by way of a flat array of tokens, which also tells equal values apart from others. Unlike
// `structuredClone` it keeps classes, and an error's fields. Unlike a state's encoding it keeps every order, and which
// places share an object, because code can tell.
import { types } from "node:util";
import { pathTo } from "../../base/show.ts";

/** A primitive stands for itself. An object is a `Form`, its prototype, its contents, and then its own fields. */
export type Flat = readonly unknown[];

/** How one kind of built-in object is taken apart and made again. */
interface Form {
  readonly is: (value: object) => boolean;
  /** Primitives, for `make`. */
  readonly seed: (value: never) => unknown;
  readonly make: (seed: never) => object;
  readonly members?: (value: never) => unknown[];
  readonly fill?: (value: never, members: unknown[]) => void;
  /** Its own fields are no part of it. */
  readonly isBare?: boolean;
}

const none = (): undefined => undefined;
const bytesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): string =>
  Buffer.from(buffer, byteOffset, byteLength).toString("base64");
const bufferOf = (bytes: string): ArrayBuffer => Uint8Array.from(Buffer.from(bytes, "base64")).buffer;
const tagOf = (value: object): string => Object.prototype.toString.call(value).slice("[object ".length, -1);

const ARRAY: Form = {
  is: Array.isArray,
  seed: none,
  make: () => [],
  members: (items: unknown[]) => items,
  isBare: true,
};
const OBJECT: Form = { is: () => true, seed: none, make: () => ({}) };
const FORMS: readonly Form[] = [
  ARRAY,
  {
    is: types.isMap,
    seed: none,
    make: () => new Map(),
    members: (map: Map<unknown, unknown>) => [...Map.prototype.entries.call(map)].flat(),
    fill(map: Map<unknown, unknown>, members) {
      for (let at = 0; at < members.length; at += 2) Map.prototype.set.call(map, members[at], members[at + 1]);
    },
  },
  {
    is: types.isSet,
    seed: none,
    make: () => new Set(),
    members: (set: Set<unknown>) => [...Set.prototype.values.call(set)],
    fill(set: Set<unknown>, members) {
      for (const member of members) Set.prototype.add.call(set, member);
    },
  },
  { is: types.isDate, seed: (date: Date) => date.getTime(), make: (time: number) => new Date(time) },
  {
    is: (value) => types.isNativeError(value) || tagOf(value) === "DOMException",
    seed: none,
    make: () => Object.assign(new Error(), { stack: "" }),
    // A stack depends on who called. A DOMException has these three as getters, which work only on the real thing.
    members: (error: Error & { code?: unknown }) => [
      error.name,
      error.message,
      error.code,
      error.cause,
      Reflect.get(error, "errors"),
    ],
    fill(error: Error, members) {
      for (const [at, key] of ["name", "message", "code", "cause", "errors"].entries()) {
        if (members[at] !== undefined)
          Object.defineProperty(error, key, { value: members[at], writable: true, configurable: true });
      }
    },
  },
  {
    is: types.isRegExp,
    seed: String,
    make: (text: string) => new RegExp(text.slice(1, text.lastIndexOf("/")), text.slice(text.lastIndexOf("/") + 1)),
  },
  { is: types.isArrayBuffer, seed: (buffer: ArrayBuffer) => bytesOf(new Uint8Array(buffer)), make: bufferOf },
  {
    is: ArrayBuffer.isView,
    seed: (view: ArrayBufferView) => `${tagOf(view)} ${bytesOf(view)}`,
    make: (text: string) => new (Reflect.get(globalThis, text.split(" ")[0]))(bufferOf(text.split(" ")[1])),
    isBare: true,
  },
  { is: (value) => tagOf(value) === "URL", seed: String, make: (text: string) => new URL(text), isBare: true },
  {
    is: (value) => tagOf(value) === "URLSearchParams",
    seed: String,
    make: (text: string) => new URLSearchParams(text),
    isBare: true,
  },
  OBJECT,
];

/** Followed by the number of an object that came earlier. */
const REPEAT = {};
/** Followed by a value that is kept as it is. */
const KEPT = {};
const OPAQUE =
  /^(Promise|Weak\w+|\w*Generator|\w+ Iterator|\w+Stream|Request|Response|Headers|Blob|File|FormData|Abort\w+|CryptoKey)$/;
const MOST_TOKENS = 1_000_000;
const MOST_DEPTH = 200;

export function isSameFlat(one: Flat, other: Flat): boolean {
  return one.length === other.length && one.every((token, at) => Object.is(token, other[at]));
}

/** The tokens of a value that holds only data. */
export function flatIfData(value: unknown): Flat | undefined {
  try {
    return flatten(value, () => undefined);
  } catch (error) {
    if (error instanceof NotData) return undefined;
    throw error;
  }
}

/** A part of a value cannot be copied. */
export class NotData extends Error {
  private readonly keys: string[] = [];

  /** Such as `jobs[0].run is a function`. */
  about(whole: string): string {
    return `${this.keys.reduce(pathTo, "") || whole} ${this.message}`;
  }

  within(key: PropertyKey): this {
    if (this.keys.length < 8) this.keys.unshift(String(key));
    return this;
  }
}

/** What to write for an object or a function in place of the usual: a value to keep as it is, and others that it hides. */
export type Special = (value: object) => { readonly kept?: unknown; readonly hidden?: readonly unknown[] } | undefined;

/**
 * With `hidden` values the tokens still tell states apart, but no copy can be made from them. `special` is asked about
 * plain objects and arrays only if `asksOfAll`.
 */
export function flatten(root: unknown, special: Special, asksOfAll = false): Flat {
  const tokens: unknown[] = [];
  const numbers = new Map<object, number>();
  const visit = (value: unknown, depth: number, key?: PropertyKey): void => {
    if ((typeof value !== "object" && typeof value !== "function") || value === null) return void tokens.push(value);
    try {
      if (numbers.has(value)) tokens.push(REPEAT, numbers.get(value));
      else open(value, depth + 1);
    } catch (error) {
      throw error instanceof NotData && key !== undefined ? error.within(key) : error;
    }
  };
  const open = (value: object, depth: number): void => {
    if (depth > MOST_DEPTH) throw new NotData(`is nested more than ${MOST_DEPTH} levels deep`);
    if (tokens.length > MOST_TOKENS) throw new NotData(`brings it to more than ${MOST_TOKENS} values`);
    const prototype = Object.getPrototypeOf(value);
    const isUsual = prototype === Object.prototype || prototype === Array.prototype;
    const other = isUsual && !asksOfAll ? undefined : special(value);
    if (other && "kept" in other) {
      tokens.push(KEPT, other.kept);
      if (other.hidden) numbers.set(value, numbers.size);
    } else {
      if (typeof value === "function") throw new NotData("is a function");
      const form = prototype === Object.prototype ? OBJECT : (FORMS.find(({ is }) => is(value)) as Form);
      if (form === OBJECT && !isUsual && OPAQUE.test(tagOf(value))) throw new NotData(`is a ${tagOf(value)}`);
      numbers.set(value, numbers.size);
      const members = form.members?.(value as never) ?? [];
      const keys = form.isBare ? [] : Object.keys(value);
      tokens.push(form, prototype, form.seed(value as never), members.length, keys.length);
      for (let at = 0; at < members.length; at++) visit(members[at], depth, form === ARRAY ? at : undefined);
      for (const key of keys) {
        tokens.push(key);
        visit(Reflect.get(value, key), depth, key);
      }
    }
    for (const hidden of other?.hidden ?? []) visit(hidden, depth);
  };
  visit(root, 0);
  return tokens;
}

export function unflatten(tokens: Flat): unknown {
  const made: object[] = [];
  let at = 0;
  const next = (): unknown => {
    const token = tokens[at++];
    if (typeof token !== "object" || token === null) return token;
    if (token === KEPT) return tokens[at++];
    if (token === REPEAT) return made[tokens[at++] as number];
    const form = token as Form;
    const [prototype, seed, members, keys] = [
      tokens[at++] as object,
      tokens[at++],
      tokens[at++] as number,
      tokens[at++] as number,
    ];
    const value = form.make(seed as never) as Record<string, unknown>;
    made.push(value);
    const contents: unknown[] = form === ARRAY ? (value as never) : [];
    for (let member = 0; member < members; member++) contents.push(next());
    form.fill?.(value as never, contents);
    for (let field = 0; field < keys; field++) {
      const key = tokens[at++] as string;
      if (form === OBJECT && key !== "__proto__") value[key] = next();
      else Object.defineProperty(value, key, { value: next(), enumerable: true, writable: true, configurable: true });
    }
    // Last, so that no setter of the class runs.
    return Object.getPrototypeOf(value) === prototype ? value : Object.setPrototypeOf(value, prototype);
  };
  return next();
}
