import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { budgetFor } from "../../../src/host/memory.ts";
import { defaultThreads, usableCores } from "../../../src/host/threads.ts";
import { project } from "../../support/models.ts";

const GiB = 2 ** 30;

beforeEach(() => {
  const spies = [
    vi.spyOn(os, "availableParallelism").mockReturnValue(64),
    vi.spyOn(os, "freemem").mockReturnValue(2 ** 38),
  ];
  syncBuiltinESMExports();
  return () => {
    for (const spy of spies) spy.mockRestore();
    syncBuiltinESMExports();
  };
});

test.each([
  [{ "cpu.max": "200000 100000\n" }, 2],
  [{ "cpu.max": "25000 100000\n" }, 1],
  [{ "cpu.max": "12800000 100000\n" }, 64],
  [{ "cpu.max": "max 100000\n" }, 64],
  [{ "cpu/cpu.cfs_quota_us": "350000\n", "cpu/cpu.cfs_period_us": "100000\n" }, 4],
  [{ "cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n" }, 64],
  [{}, 64],
])("on a host with 64 cores, the cgroup %j leaves %i", (files, cores) => {
  expect(usableCores(project(files))).toBe(cores);
});

test("the default threads leave most of a container's memory for states", () => {
  const container = vi.spyOn(process, "constrainedMemory").mockReturnValue(2 * GiB);
  // This process also holds whatever earlier tests left.
  const used = vi.spyOn(process.memoryUsage, "rss").mockReturnValue(GiB / 16);
  onTestFinished(() => container.mockRestore());
  onTestFinished(() => used.mockRestore());
  expect(budgetFor(Number.POSITIVE_INFINITY, defaultThreads())).toBeGreaterThan(1.15 * GiB);
  expect(defaultThreads(GiB / 16)).toBe(1);
  expect(defaultThreads(1024 * GiB)).toBe(usableCores());
});
