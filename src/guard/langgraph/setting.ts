// The part of a call's config that its nodes can act on: whose account, which tenant, where to pause. LangGraph stores
// none of it, so a recovery would finish the call under whatever config the recoverer has.
import { isPlainObject } from "../../base/show.ts";
import type { Refusal } from "../core/run.ts";
import type { Config } from "./types.ts";

type Fields = Record<string, unknown>;

/** Data is kept. Anything else, such as a client or a secret, is kept by its path, and must be given again. */
interface Setting {
  readonly data: Fields;
  readonly supplied: readonly string[][];
}

const OWN_KEY = /^(__|checkpoint_|thread_id$|fork_id$|input_id$)/;
const SECRET = /secret(?!ar)|passw(or)?d|credential|(token|(api|access|private)[-_]?key|authorization|cookie)$/i;
const DEEPEST = 16;

function fieldsOf({ context, configurable = {}, interruptBefore, interruptAfter }: Config): Fields {
  const own = Object.entries(configurable).filter(([key]) => !OWN_KEY.test(key));
  return { context, configurable: Object.fromEntries(own), interruptBefore, interruptAfter };
}

function isData(value: unknown, depth: number): boolean {
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return true;
  if (depth > DEEPEST || !(Array.isArray(value) || isPlainObject(value))) return false;
  return Object.entries(value).every(([key, part]) => !SECRET.test(key) && isData(part, depth + 1));
}

/** Sorts the leaves of `fields` into data and the rest. An object that has a function is one leaf: it is a client. */
function split(fields: Fields, supplied: string[][], path: string[] = []): Fields {
  const data: Fields = {};
  for (const [key, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    const isOpen =
      isPlainObject(value) &&
      (path.length === 0 || (path.length < 4 && !Object.values(value).some((part) => typeof part === "function")));
    if (SECRET.test(key)) supplied.push([...path, key]);
    else if (isOpen) data[key] = split(value as Fields, supplied, [...path, key]);
    else if (isData(value, 0)) data[key] = value;
    else supplied.push([...path, key]);
  }
  return data;
}

export function settingOf(config: Config): string {
  const supplied: string[][] = [];
  return JSON.stringify({ data: split(fieldsOf(config), supplied), supplied });
}

/**
 * The config with which to finish a call that was made with `recorded`. Until that call is bound, by an answer or an
 * effect, whoever finishes it may put right what it was given.
 */
export function restore(recorded: string, config: Config, isBound: boolean): Config | Refusal {
  const given = fieldsOf(config);
  const { data, supplied } = JSON.parse(recorded) as Setting;
  const now = JSON.parse(settingOf(config)) as Setting;
  const valueAt = (path: readonly string[]): unknown =>
    path.reduce<unknown>((part, key) => (part as Fields | undefined)?.[key], given);
  const missing = supplied.find((path) => valueAt(path) === undefined);
  if (missing) {
    const name = missing.join(".");
    const why = "The guard stores neither secrets nor values that are not JSON, such as a client or a Date";
    return {
      refused: "diverged",
      found: `was called with ${name}, which this call lacks. ${why}. Give ${name} again.`,
    };
  }
  const fields = isBound ? data : merge(data, now.data);
  for (const path of [...supplied, ...now.supplied]) {
    let parent = fields;
    for (const key of path.slice(0, -1)) {
      if (!isPlainObject(parent[key])) parent[key] = {};
      parent = parent[key] as Fields;
    }
    parent[path.at(-1) as string] ??= valueAt(path);
  }
  const cleared = Object.keys(given.configurable as Fields).map((key) => [key, undefined]);
  const configurable = { ...config.configurable, ...Object.fromEntries(cleared), ...(fields.configurable as Fields) };
  const unset = { context: undefined, interruptBefore: undefined, interruptAfter: undefined };
  return { ...config, ...unset, ...fields, configurable };
}

function merge(under: Fields, over: Fields): Fields {
  const both = Object.entries(over).map(([key, value]) => [
    key,
    isPlainObject(value) && isPlainObject(under[key]) ? merge(under[key], value) : value,
  ]);
  return { ...under, ...Object.fromEntries(both) };
}
