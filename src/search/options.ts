import { RmcError, unknownChoice } from "../base/errors.ts";
import { CHOICES, CHOOSING, type Configuration } from "../model/configure.ts";
import type { ModelTypes } from "../model/family.ts";
import { show } from "../base/show.ts";
import { checkOptions, checkSwitch } from "../base/options.ts";
import { toBytes, toMilliseconds } from "../base/units.ts";
import type { Thresholds } from "./cache/expander.ts";

/** Options that choose and bound a search. */
export interface SearchOptions<T extends ModelTypes = ModelTypes> extends Configuration<T> {
  /** Check only these properties. */
  readonly properties?: readonly T["property"][];
  /** `false` leaves out the liveness properties, and the graph that they need. */
  readonly liveness?: boolean;
  /** Stop after the first level with a violation. */
  readonly bail?: boolean;
  /** Stop before the first level that would bring the count above this. */
  readonly maxStates?: number;
  /** Check only the states within this many steps. */
  readonly maxDepth?: number;
  /** Milliseconds, or a duration such as "90s". */
  readonly maxTime?: number | string;
  /** Bytes, or a size such as "4G". By default, a safe share of what is free. */
  readonly maxMemory?: number | string;
  /** `fingerprint` keeps 64 bits for each state, with a small stated chance of missing some. */
  readonly store?: "exact" | "fingerprint";
  /** `false` runs the model's code for every step, without the cache of transitions. The result is the same. */
  readonly cache?: boolean;
  /** Throw the report's warnings as an error, unless something is violated. */
  readonly strict?: boolean;
  /** @internal Lets tests reach the paths of large searches with small models. */
  readonly tuning?: Thresholds & { readonly eagerWorkers?: boolean };
}

/** The bounds of a search, checked, and infinite where there is none. */
export interface Limits {
  readonly bail: boolean;
  readonly states: number;
  readonly depth: number;
  readonly milliseconds: number;
  readonly bytes: number;
  readonly exact: boolean;
}

const NAMES = [...CHOICES, "properties", "liveness", "bail", "store", "cache", "strict"];
const BOUNDS = ["maxStates", "maxDepth", "maxTime", "maxMemory"];
const STORES = ["exact", "fingerprint"];

/** Checks the options of the function `owner`. `others` names those that it handles itself. */
export function limitsOf(options: SearchOptions, others: readonly string[] = [], owner = "check"): Limits {
  checkOptions(options, { ...CHOOSING, owner, known: [...NAMES, ...BOUNDS, ...others], internal: ["tuning"] });
  const { maxTime, maxMemory, store = "exact" } = options;
  if (!STORES.includes(store)) throw unknownChoice("store", String(store), STORES);
  for (const name of ["bail", "liveness", "cache", "strict"] as const) checkSwitch(name, options[name]);
  const milliseconds = typeof maxTime === "string" ? toMilliseconds(maxTime, "maxTime") : maxTime;
  return {
    bail: options.bail === true,
    states: bound("maxStates", options.maxStates, 1),
    depth: bound("maxDepth", options.maxDepth, 0),
    milliseconds: bound("maxTime", typeof milliseconds === "number" ? Math.ceil(milliseconds) : milliseconds, 1),
    bytes: bound("maxMemory", typeof maxMemory === "string" ? toBytes(maxMemory, "maxMemory") : maxMemory, 1),
    exact: store === "exact",
  };
}

function bound(name: string, value: number | undefined, least: number): number {
  if (value === undefined || value === Number.POSITIVE_INFINITY) return Number.POSITIVE_INFINITY;
  return wholeNumber(name, value, least, Number.MAX_SAFE_INTEGER);
}

/** Refuses anything but a whole number in the range. */
export function wholeNumber(name: string, value: unknown, least: number, most: number): number {
  const isNumber = typeof value === "number" && !Number.isNaN(value);
  const closest = isNumber ? Math.min(most, Math.max(least, Math.round(value))) : undefined;
  if (closest !== undefined && closest === value) return closest;
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  const advice = closest === undefined ? "" : ` The nearest valid value is ${closest}.`;
  throw new RmcError("bad-option", `${name} must be a whole number ${range}; got ${show(value)}.${advice}`);
}
