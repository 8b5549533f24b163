import { createHash } from "node:crypto";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { messageOf } from "../base/errors.ts";
import { badUsage, GuardError } from "./errors.ts";
import { type Emit, emitterFor, type GuardEvent } from "./events.ts";
import type { Store } from "./store.ts";
import { checkCall, parseDuration } from "./usage.ts";

/** Milliseconds, or text with a unit, such as "30s" or "24h". */
export type TimeSpan = number | string;

/** Any Standard Schema, or a function that throws or returns false for invalid state. It never changes the state. */
type Validator<State> = StandardSchemaV1 | ((state: State) => unknown);

export interface GuardOptions<State> {
  store: Store;
  /** Checked before each checkpoint is stored. */
  validate?: Validator<State>;
  /** How long a run stays claimed after its owner was last heard from. The default is 30 seconds. */
  lease?: TimeSpan;
  /**
   * How long a new effect waits for a replay to come to the recorded ones, beyond twice the time that they took to
   * come up before. Then the replay has diverged. The default is 2 seconds.
   */
  replayWait?: TimeSpan;
  /** Hears of claims, takeovers, refusals, replays and doubts. Nothing that it does or throws changes a run. */
  onEvent?: (event: GuardEvent) => unknown;
}

/** The options, checked. */
export interface GuardSettings {
  readonly store: Store;
  readonly lease: number;
  readonly replayWait: number;
  readonly emit: Emit;
  /** Rejects with "invalid-state". Null if there is no validator. */
  readonly validate: ((state: unknown) => Promise<void>) | null;
}

const DEFAULT_LEASE = 30_000;
const DEFAULT_REPLAY_WAIT = 2000;
const SHORTEST_LEASE = 30;
const LONGEST_LEASE = 24 * 3600_000;
const LONGEST_NAME = 512;

/** `owner` is the function that was given them, and `more` has the options that only it takes. */
export function settingsFrom<State>(options: GuardOptions<State>, owner: string, more: string[] = []): GuardSettings {
  const known = ["store", "validate", "lease", "replayWait", "onEvent", ...more];
  checkCall(owner, options, [], known, { schema: "validate", ttl: "lease", logger: "onEvent" });
  const { store, lease: given = DEFAULT_LEASE } = options;
  if (typeof store?.unsettled !== "function") {
    throw badUsage("The guard needs a store, from sqliteStore, postgresStore or memoryStore.");
  }
  const lease = milliseconds(given, "lease");
  if (lease < SHORTEST_LEASE || lease > LONGEST_LEASE) {
    throw badUsage(`lease must be from ${SHORTEST_LEASE} ms to 24 hours; got ${lease} ms.`);
  }
  const replayWait = Math.min(milliseconds(options.replayWait ?? DEFAULT_REPLAY_WAIT, "replayWait"), LONGEST_LEASE);
  const emit = emitterFor(options.onEvent);
  const validate = options.validate === undefined ? null : checker(options.validate as Validator<unknown>);
  return { store, lease, replayWait, emit, validate };
}

export function milliseconds(duration: TimeSpan, what: string): number {
  const value = typeof duration === "string" ? parseDuration(duration, what) : duration;
  if (typeof value === "number" && value > 0) return value;
  throw badUsage(`${what} needs milliseconds above 0, or text such as "30s"; got ${duration}.`);
}

/** Checks an id or name that goes into the store. PostgreSQL takes no NUL, and UTF-8 would merge lone surrogates. */
export function checkName(name: unknown, what: string): string {
  if (typeof name === "string" && name !== "" && name.length <= LONGEST_NAME && !/[\0\p{Cs}]/u.test(name)) return name;
  if (name === undefined) throw badUsage(`${what} is missing.`);
  throw badUsage(`${what} must be well-formed text of 1 to ${LONGEST_NAME} characters, with no NUL.`);
}

/** A name that a caller may leave out, or give as a whole number. */
export function optionalName(name: unknown, what: string): string | null {
  return name === undefined ? null : checkName(Number.isSafeInteger(name) ? String(name) : name, what);
}

/** 128 bits that stand for a list of strings. */
export function digestOf(...parts: (string | null)[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}

function checker(validator: Validator<unknown>): (state: unknown) => Promise<void> {
  // Some schemas are functions too, so they are looked for first.
  const schema = (validator as Partial<StandardSchemaV1> | null)?.["~standard"];
  if (!schema && typeof validator !== "function") {
    throw badUsage("validate must be a Standard Schema, such as one from zod, or a function.");
  }
  const faultOf = async (state: unknown): Promise<string | null> => {
    if (schema) return (await schema.validate(state)).issues?.slice(0, 5).map(describe).join("; ") ?? null;
    const verdict = await (validator as (state: unknown) => unknown)(state);
    if (verdict === true || verdict === undefined) return null;
    // Anything else, such as the object from a `safeParse`, would pass for true whatever it said.
    return verdict === false ? "validate returned false" : "validate must return true, false or nothing";
  };
  return async (state) => {
    let cause: unknown;
    const fault = await faultOf(state).catch((error: unknown) => {
      cause = error;
      return messageOf(error);
    });
    if (fault !== null)
      throw new GuardError("invalid-state", `The state is invalid, and was not stored: ${fault}`, { cause });
  };
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  const place = path.map((part) => String(typeof part === "object" ? part.key : part)).join(".");
  return place === "" ? message : `${place}: ${message}`;
}
