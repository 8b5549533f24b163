import { existsSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { threadsWithin } from "./memory.ts";

/** The files in which a container sees its CPU quota and then its period, under cgroup v2 and v1. */
const QUOTA_FILES = ["cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"];

/** The cores that this process may keep busy. Node 20 counts all of the host's, whatever a container's quota. */
export function usableCores(cgroup = "/sys/fs/cgroup"): number {
  const files = QUOTA_FILES.map((name) => `${cgroup}/${name}`).filter(existsSync);
  const [quota, period] = files.flatMap((file) => readFileSync(file, "utf8").split(" ")).map(Number);
  // No quota is "max", or -1.
  return Math.min(availableParallelism(), quota > 0 ? Math.ceil(quota / period) : Number.POSITIVE_INFINITY);
}

/** One for each core, as far as memory allows, when the whole process may use `limit` bytes. */
export function defaultThreads(limit = Number.POSITIVE_INFINITY): number {
  return Math.min(usableCores(), threadsWithin(limit));
}
