import { isBag } from "./bags.ts";
import { isA } from "./realms.ts";

const MAX_ITEMS = 24;
const MAX_DEPTH = 6;

/** Whether a value is an object made by a literal, as opposed to an array, a collection or a class instance. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** An Immutable.js collection as the native one that is most like it. Anything else, a lazy Seq too, is left alone. */
export function nativeOf(value: unknown): unknown {
  if (typeof value !== "object" || value === null || "@@__IMMUTABLE_SEQ__@@" in value) return value;
  const entries = value as Iterable<[string, unknown]>;
  if ("@@__IMMUTABLE_RECORD__@@" in value) return Object.fromEntries(entries);
  if (!("@@__IMMUTABLE_ITERABLE__@@" in value)) return value;
  if ("@@__IMMUTABLE_INDEXED__@@" in value) return [...entries];
  return "@@__IMMUTABLE_KEYED__@@" in value ? new Map(entries) : new Set(entries);
}

/** Any value on one line, much as it would be written in code. Long and deep values are cut short. */
export function show(value: unknown, depth = 0): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return "a function";
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object" || value === null) return String(value);
  if (depth >= MAX_DEPTH) return "…";
  const inner = (item: unknown): string => show(item, depth + 1);
  if (Array.isArray(value)) return `[${joined(value, inner)}]`;
  if (isA(value, Set)) return `{${joined([...value], inner)}}`;
  if (isBag(value)) return `{${joined([...value.copies], ([item, n]) => inner(item) + (n > 1 ? ` ×${n}` : ""))}}`;
  if (isA(value, Map)) return `{${joined([...value], ([key, item]) => `${inner(key)} => ${inner(item)}`)}}`;
  const native = nativeOf(value);
  if (native !== value) return show(native, depth);
  if (!isPlainObject(value)) return `a ${value.constructor?.name || "class instance"}`;
  return `{${joined(Object.entries(value), ([key, item]) => `${isBare(key) ? key : show(key)}: ${inner(item)}`)}}`;
}

/** The path to a field or an item, such as `log[2].step`. */
export function pathTo(parent: string, key: string | number): string {
  if (parent === "") return String(key);
  if (/^\d+$/.test(String(key))) return `${parent}[${key}]`;
  return isBare(String(key)) ? `${parent}.${key}` : `${parent}[${show(key)}]`;
}

/** An action with its arguments, such as `resume(A)`. */
export function labelOf(step: { readonly action: string; readonly args: Readonly<Record<string, unknown>> }): string {
  const values = Object.values(step.args).map((value) => (typeof value === "string" ? value : show(value)));
  return values.length === 0 ? step.action : `${step.action}(${values.join(", ")})`;
}

/** Such as `c "a", r 2`. */
export function showArguments(args: Readonly<Record<string, unknown>>): string {
  return showFields(args).join(", ");
}

function isBare(key: string): boolean {
  return /^[\p{L}\p{N}_$]+$/u.test(key);
}

function joined<T>(items: readonly T[], showItem: (item: T) => string): string {
  const shown = Array.from(items.slice(0, MAX_ITEMS), showItem);
  if (items.length > MAX_ITEMS) shown.push(`… ${items.length - MAX_ITEMS} more`);
  return shown.join(", ");
}

/** A state as phrases, such as `next 2`: one for each field, if it has fields. */
export function showFields(state: unknown): string[] {
  const value = nativeOf(state);
  return isPlainObject(value) ? Object.entries(value).map(([name, item]) => `${name} ${show(item)}`) : [show(value)];
}
