// Notices when a model's code reads Math.random or a clock, and finds out whether its result depends on that.
import { collectionUse } from "../../base/bags.ts";
import { withCollectionsOf } from "../../base/values.ts";
import { SpotCheckError } from "../model-error.ts";

type Source = "Math.random" | "the clock";
type Read = (...args: unknown[]) => unknown;

/** One call of a model's code on one state, which can be made again. `run` gives its whole outcome as a text. */
export interface RepeatableCall {
  readonly run: () => string;
  /** A phrase that names the code to blame for two outcomes that differ. */
  readonly blame: (one: string, other: string) => string;
  readonly site: Error;
}

/** Readings that are made up, in place of one source's real ones. */
interface FakeSource {
  readonly source: Source;
  readonly next: () => number;
  /** Its stack leads to the first reading. */
  where?: Error;
}

/** How often each source has been read while it was watched. Compare `total` before and after a call. */
export const readings = { total: 0, "Math.random": 0, "the clock": 0 };

/** How many fakes a source has. The first two are its extremes, and the others are spread evenly between them. */
const FAKES = { "Math.random": 1024, "the clock": 128 };
/** Multiples of an irrational number spread evenly, so each later draw has one of these to step by. */
const STRIDES = [2, 3, 5, 7, 11, 13, 17, 19].map(Math.sqrt);
/** After this many readings an extreme gives way, so that a loop which waits for another value ends. */
const STUBBORN_READINGS = 64;
const YEAR = 365 * 24 * 3600 * 1000;

/** How often `structuredClone` has been called while it was watched. */
export const clones = { total: 0 };

let fake: FakeSource | undefined;
/** While a model loads, this hears of each draw. The second frame of the site's stack is the caller's. */
let onDraw: ((site: Error) => void) | undefined;
let watchers = 0;
let undo: (() => void)[] = [];
const standIns = new WeakMap<object, object>();

/** Counts readings until the result is called. The real functions still answer, and are put back afterwards. */
export function watchChance(): () => void {
  if (watchers++ === 0) undo = [...replaceFunctions(), ...replaceDate()];
  return stopWatching;
}

/** Imports a model while watching, because a library may keep its own reference to `Math.random` as it loads. */
export async function importWatched<T>(load: () => Promise<T>, listener?: typeof onDraw): Promise<T> {
  const restorers = replaceFunctions();
  onDraw = listener;
  try {
    return await load();
  } finally {
    onDraw = undefined;
    for (const restore of restorers) restore();
  }
}

/**
 * Runs code, and if it reads a source, runs it again under each fake of that source, or given a `sample`, under the
 * extremes and one more. Throws if the outcome changes. Code that only logs the time passes.
 */
export function requireChanceFree({ run, blame, site }: RepeatableCall, sample?: number): void {
  const before = { ...readings };
  const outcome = run();
  const sources = (["Math.random", "the clock"] as const).filter((source) => readings[source] !== before[source]);
  for (const source of sources) {
    const others = FAKES[source] - 2;
    const fakes =
      sample === undefined ? Array(FAKES[source]).keys() : [0, 1, 2 + Math.floor(scattered(sample) * others)];
    for (const number of fakes) {
      const tried: FakeSource = { source, next: source === "the clock" ? clockOf(number) : diceOf(number) };
      const other = under(tried, run);
      if (other !== outcome) throw dependsOn(tried, blame(outcome, other), site);
    }
  }
}

function under(tried: FakeSource, run: () => string): string {
  fake = tried;
  try {
    return run();
  } finally {
    fake = undefined;
  }
}

function dependsOn({ source, where }: FakeSource, owner: string, site: Error): SpotCheckError {
  const advice =
    source === "the clock"
      ? "Keep the time in the state, and let an action advance it."
      : "Make each outcome a step of its own, as `each` does, so that all of them are tried.";
  const problem = `${owner} gave different results for the same state: it depends on ${source}.`;
  return new SpotCheckError("nondeterministic", `${problem} ${advice}`, where ?? site);
}

function diceOf(number: number): () => number {
  let draws = 0;
  return () => {
    draws++;
    if (number < 2 && draws <= STUBBORN_READINGS) return number * (1 - 2 ** -53);
    if (draws === 1) return (number - 1.5) / (FAKES["Math.random"] - 2);
    return draws - 2 < STRIDES.length ? (number * STRIDES[draws - 2]) % 1 : scattered(number * 7919 + draws);
  };
}

/**
 * The first stands still at the epoch, and the second races through a later century. Between them, the others start at
 * every month, day, hour, minute and second.
 */
function clockOf(number: number): () => number {
  const year = 1970 + Math.floor(scattered(number) * 100);
  const start = Date.UTC(year, number % 12, 1 + (number % 31), number % 24, number % 60, number % 60, number * 7);
  let now = number < 2 ? number * 200 * YEAR : start;
  const tick = number < 2 ? number * YEAR : 7 ** (number % 10);
  let ticks = 0;
  return () => {
    if (ticks++ > 0) now += ticks <= STUBBORN_READINGS ? tick : YEAR;
    return now;
  };
}

/** A number from 0 up to 1 that looks unrelated to `seed`. */
function scattered(seed: number): number {
  const mixed = Math.imul(seed, 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32;
}

/** Notes a reading, and gives the value to make up for it, if any. */
function reading(source: Source): number | undefined {
  readings.total++;
  readings[source]++;
  if (fake?.source !== source) return undefined;
  fake.where ??= new Error();
  return fake.next();
}

function stopWatching(): void {
  if (--watchers === 0) for (const restore of undo) restore();
}

function replaceFunctions(): (() => void)[] {
  const timer = Object.hasOwn(performance, "now") ? performance : Object.getPrototypeOf(performance);
  const { process } = globalThis as { process?: { hrtime: object } };
  const restorers = [
    replace(Math, "random", RANDOM),
    replace(Date, "now", MILLISECONDS),
    replace(timer, "now", MILLISECONDS),
    replace(globalThis, "structuredClone", CLONE),
  ];
  if (!process) return restorers;
  restorers.push(replace(process.hrtime, "bigint", NANOSECONDS), replace(process, "hrtime", SECONDS));
  return [...restorers, replace(process, "uptime", MILLISECONDS)];
}

/** Both names change together, so that `date.constructor === Date` stays true. */
function replaceDate(): (() => void)[] {
  return [replace(Date.prototype, "constructor", DATE), replace(globalThis, "Date", DATE)];
}

/** A proxy keeps the function's name, members and prototype. A test's fake timer, set meanwhile, is left in place. */
function replace(holder: object, key: string, handler: ProxyHandler<Read>): () => void {
  const real = Reflect.get(holder, key) as Read;
  if (!standIns.has(real)) {
    const made = new Proxy(real, handler);
    standIns.set(real, made).set(made, made);
  }
  const standIn = standIns.get(real);
  Reflect.set(holder, key, standIn);
  return () => Reflect.get(holder, key) === standIn && Reflect.set(holder, key, real);
}

function answering(source: Source, convert: (value: number) => unknown): ProxyHandler<Read> {
  return {
    apply(real, self, args) {
      if (source === "Math.random") onDraw?.(new Error());
      const value = reading(source);
      return value === undefined ? Reflect.apply(real, self, args) : convert(value);
    },
  };
}

const RANDOM = answering("Math.random", Number);
const MILLISECONDS = answering("the clock", Number);
const NANOSECONDS = answering("the clock", (now) => BigInt(now) * 1_000_001n);
const SECONDS = answering("the clock", (now) => [Math.floor(now / 1000), (now % 1000) * 1_000_001]);
/** It is no source of chance, but the cache must know of its calls, and it must not spoil a set of records. */
const CLONE: ProxyHandler<Read> = {
  apply(real, self, args) {
    clones.total++;
    const clone = Reflect.apply(real, self, args);
    return collectionUse.isDeclared ? withCollectionsOf(args[0], clone) : clone;
  },
};
const DATE: ProxyHandler<Read> = {
  ...answering("the clock", (now) => String(new Date(now))),
  construct(real, args, type) {
    const now = args.length === 0 ? reading("the clock") : undefined;
    return Reflect.construct(real, now === undefined ? args : [now], type);
  },
};
