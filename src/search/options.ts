import { unknownChoice } from "../base/errors.ts";
import { checkOptions, checkSwitches, durationOption, limitOption, listOf } from "../base/options.ts";
import { toBytes } from "../base/units.ts";
import { CHOICES, CHOOSING, type Configuration } from "../model/configure.ts";
import type { ModelTypes } from "../model/family.ts";
import { FIRST_ROOM, isOutOfRoom } from "../model/schema/slots.ts";
import type { Thresholds } from "./cache/expander.ts";
import { isCacheMismatch } from "./cache/mismatch.ts";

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
  /** `false` runs the model's code for every step, without the transition cache. The result is the same. */
  readonly cache?: boolean;
  /** `false` keeps apart the states that differ only by a renaming of `t.symmetric` values. */
  readonly symmetry?: boolean;
  /** Throw the report's warnings as an error, unless something is violated. */
  readonly strict?: boolean;
  /** @internal Lets tests reach the paths of large searches with small models. */
  readonly tuning?: Thresholds & {
    readonly eagerWorkers?: boolean;
    readonly joinAt?: number;
    readonly compressAt?: number;
  };
}

/** A search's options once they are checked, with every default filled in. It is plain data, for any thread. */
export interface SearchConfig extends Configuration {
  readonly properties: readonly string[];
  readonly liveness: boolean;
  readonly bail: boolean;
  /** Each limit is infinite where there is none. Times are in milliseconds, and sizes in bytes. */
  readonly maxStates: number;
  readonly maxDepth: number;
  readonly maxTime: number;
  readonly maxMemory: number;
  readonly exact: boolean;
  readonly cache: boolean;
  readonly symmetry: boolean;
  readonly strict: boolean;
  /** @internal The room in a state for the members of sets and bags. */
  readonly room: number;
  /** @internal Whether each call is counted and timed. */
  readonly isTimed?: boolean;
  /** @internal */
  readonly tuning: SearchOptions["tuning"];
}

const LIMITS = ["maxStates", "maxDepth", "maxTime", "maxMemory"];
const NAMES = [...CHOICES, "properties", "liveness", "bail", "store", "cache", "symmetry", "strict", ...LIMITS];
const STORES = ["exact", "fingerprint"];

/** The one check of a search's options. `owner` was given them, and itself handles those that `others` names. */
export function searchConfig(options: SearchOptions, owner = "check", others: readonly string[] = []): SearchConfig {
  checkOptions(options, { ...CHOOSING, owner, known: [...NAMES, ...others], internal: ["tuning"] });
  const { preset, params, faults, maxMemory, tuning } = options;
  const { store = "exact", bail = false, liveness = true, cache = true, symmetry = true, strict = false } = options;
  if (!STORES.includes(store)) throw unknownChoice("store", String(store), STORES);
  checkSwitches({ bail, liveness, cache, symmetry, strict });
  return {
    ...{ preset, params, faults, liveness, bail, cache, symmetry, strict, tuning },
    properties: listOf(options.properties, "properties"),
    maxStates: limitOption("maxStates", options.maxStates, 1),
    maxDepth: limitOption("maxDepth", options.maxDepth, 0),
    maxTime: durationOption("maxTime", options.maxTime),
    maxMemory: limitOption("maxMemory", typeof maxMemory === "string" ? toBytes(maxMemory, "maxMemory") : maxMemory, 1),
    room: FIRST_ROOM,
    exact: store === "exact",
  };
}

/** How to search again from the start after an error that asks for it. It throws any other error. */
export function configAfter(error: unknown, config: SearchConfig): SearchConfig {
  if (isCacheMismatch(error)) return { ...config, cache: false };
  if (isOutOfRoom(error)) return { ...config, room: 2 * config.room };
  throw error;
}
