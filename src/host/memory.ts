import { freemem, totalmem } from "node:os";
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { isMainThread, resourceLimits } from "node:worker_threads";

const MiB = 2 ** 20;
/** What a thread needs besides the store: its heap, its decision trees and its compiled code. */
const THREAD_BYTES = 40 * MiB;
/** The part of that which is for the heap, whose young generation alone grows to about this. */
const THREAD_HEAP_BYTES = 32 * MiB;
/** Even under the tightest limit, a small search may finish. */
const LEAST_BUDGET = 4 * MiB;
const WORTH_COLLECTING = 8 * MiB;
const SAFE_SHARE = 0.8;

/** Whether a search has left many states behind, which count as used until they are collected. */
let hasLeftovers = false;

/** Bytes for states, when the whole process may use `limit`. With no limit, a safe share of what is free. */
export function budgetFor(limit: number, threads: number): number {
  return Math.max(LEAST_BUDGET, roomWithin(limit) - threads * THREAD_BYTES);
}

/** The most threads that leave three quarters of the room for states. */
export function threadsWithin(limit: number): number {
  return Math.max(1, Math.floor(roomWithin(limit) / 4 / THREAD_BYTES));
}

/**
 * Measures what this thread's heap takes from the budget, from now on. It counts resident pages, garbage included. No
 * estimate from a state's contents can do that: a Set costs many times its elements, and a shared part costs nothing.
 */
export function heapGauge(): () => number {
  collectLeftovers();
  // A worker's budget was set before it started, so all of its heap counts.
  const before = isMainThread ? getHeapStatistics().total_physical_size : 0;
  return () => Math.max(0, getHeapStatistics().total_physical_size - before - THREAD_HEAP_BYTES);
}

/** Call with the bytes that a search is using. If they are many, they are collected before the next one is measured. */
export function noteUse(bytes: number): void {
  hasLeftovers ||= bytes > WORTH_COLLECTING;
}

/** Watches this thread's JavaScript heap, which only a model that keeps its states as objects can fill. */
export function heapWatch(): () => "max-memory" | undefined {
  let nextLook = performance.now() + 20;
  return () => {
    if (performance.now() < nextLook) return undefined;
    nextLook = performance.now() + 20;
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    return used > SAFE_SHARE * oldGenerationOf(limit) ? "max-memory" : undefined;
  };
}

/**
 * The heap's limit includes the young generation, in which nothing can stay: up to 48 MiB on Node 20, and 192 on Node
 * 24. Only a worker is told its size. It is under a tenth of the limit, unless a flag has made the old one smaller.
 */
function oldGenerationOf(limit: number): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
  const given = /.*--max.old.space.size=([1-9]\d*)/.exec(flags)?.[1];
  const young = resourceLimits.maxYoungGenerationSizeMb ?? Math.min(192, limit / MiB / 10);
  return given ? Number(given) * MiB : limit - young * MiB;
}

/**
 * Call after a search. A large one reserves more address space than the machine has memory, and until that is collected
 * Linux refuses to start any child process.
 */
export function releaseAddressSpace(): void {
  if (process.memoryUsage().arrayBuffers < totalmem() / 2) return;
  hasLeftovers = true;
  collectLeftovers();
}

function collectLeftovers(): void {
  if (!hasLeftovers) return;
  hasLeftovers = false;
  setFlagsFromString("--expose-gc");
  // The first call shrinks the young generation. On Node 20 it collects nothing else, so the second does. Pages go back
  // in the background, and the third waits for that.
  runInNewContext('gc({ type: "major", execution: "sync", flavor: "last-resort" }); gc(); gc();');
}

/** `process.availableMemory()` would count a container's file cache as used, and after an install that may be all of it. */
function roomWithin(limit: number): number {
  collectLeftovers();
  const used = process.memoryUsage.rss();
  if (Number.isFinite(limit)) return limit - used;
  // macOS counts its file cache as used too, so what it calls free says little.
  const onMachine = process.platform === "darwin" ? totalmem() / 2 : freemem();
  const container = process.constrainedMemory();
  return SAFE_SHARE * (container ? Math.min(onMachine, container - used) : onMachine);
}

let isCollectingSooner = false;

/** For work that leaves megabytes of old garbage at each step. By default V8 lets the heap grow fourfold between collections. */
export function collectSooner(): void {
  if (!isCollectingSooner) setFlagsFromString("--heap-growing-percent=60");
  isCollectingSooner = true;
}
