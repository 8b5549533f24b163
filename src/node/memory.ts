import { freemem, totalmem } from "node:os";
import { getHeapStatistics } from "node:v8";

const MiB = 2 ** 20;
/** What a thread needs besides the store: its heap, its decision trees and its compiled code. */
const THREAD_BYTES = 40 * MiB;
/** Even under the tightest limit, a small search may finish. */
const LEAST_BUDGET = 4 * MiB;
const SAFE_SHARE = 0.8;

/** Bytes for states, when the whole process may use `limit`. With no limit, a safe share of what is free. */
export function budgetFor(limit: number, threads: number): number {
  const used = process.memoryUsage.rss();
  const room = Number.isFinite(limit) ? limit - used : SAFE_SHARE * available(used);
  return Math.max(LEAST_BUDGET, room - threads * THREAD_BYTES);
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

function available(used: number): number {
  // macOS counts its file cache as used, so what it calls free says little.
  const onMachine = process.platform === "darwin" ? totalmem() / 2 : freemem();
  const container = process.constrainedMemory();
  return container ? Math.min(onMachine, container - used) : onMachine;
}
