import { freemem, totalmem } from "node:os";
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { isMainThread } from "node:worker_threads";

const MiB = 2 ** 20;
/** What a thread needs besides the store: its heap, its decision trees and its compiled code. */
const THREAD_BYTES = 40 * MiB;
/** The part of that which is for the heap, whose young generation alone grows to about this. */
const THREAD_HEAP_BYTES = 32 * MiB;
/** Even under the tightest limit, a small search may finish. */
const LEAST_BUDGET = 4 * MiB;
const SAFE_SHARE = 0.8;

/** Whether a search has filled this thread's heap with states, which count as used until they are collected. */
let hasLeftovers = false;

/** Bytes for states, when the whole process may use `limit`. With no limit, a safe share of what is free. */
export function budgetFor(limit: number, threads: number): number {
  collectLeftovers();
  const used = process.memoryUsage.rss();
  const room = Number.isFinite(limit) ? limit - used : SAFE_SHARE * available(used);
  return Math.max(LEAST_BUDGET, room - threads * THREAD_BYTES);
}

/**
 * Measures what this thread's heap takes from the budget, from now on. It counts resident pages, garbage included. No
 * estimate from a state's contents can do that: a Set costs many times its elements, and a shared part costs nothing.
 */
export function heapGauge(): () => number {
  collectLeftovers();
  // A worker's budget was set before it started, so all of its heap counts.
  const before = isMainThread ? getHeapStatistics().total_physical_size : 0;
  return () => {
    const bytes = Math.max(0, getHeapStatistics().total_physical_size - before - THREAD_HEAP_BYTES);
    hasLeftovers ||= bytes > 0;
    return bytes;
  };
}

/** Watches this thread's JavaScript heap, which only a model that keeps its states as objects can fill. */
export function heapWatch(): () => "max-memory" | undefined {
  let nextLook = performance.now() + 20;
  return () => {
    if (performance.now() < nextLook) return undefined;
    nextLook = performance.now() + 20;
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    // The limit includes 48 MiB of young generation, in which nothing can stay.
    return used > SAFE_SHARE * (limit - 48 * MiB) ? "max-memory" : undefined;
  };
}

function collectLeftovers(): void {
  if (!hasLeftovers) return;
  hasLeftovers = false;
  setFlagsFromString("--expose-gc");
  // The second collection waits until the first has given back its pages.
  runInNewContext("gc(); gc();");
}

function available(used: number): number {
  // macOS counts its file cache as used, so what it calls free says little.
  const onMachine = process.platform === "darwin" ? totalmem() / 2 : freemem();
  const container = process.constrainedMemory();
  return container ? Math.min(onMachine, container - used) : onMachine;
}
