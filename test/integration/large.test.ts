import { spawnSync } from "node:child_process";
import { totalmem } from "node:os";
import { check, checkSync, contract } from "rmc";
import { expect, test } from "vitest";

test("the paper preset has the paper's counts, and every property holds", async () => {
  const counts = { states: 7_435_360, transitions: 14_753_519, depth: 23 };
  expect(await check(contract, { preset: "paper" })).toMatchObject({ ...counts, verdict: "holds", complete: true });
});

test.each([{}, { store: "fingerprint" }, { bail: true }, { maxStates: 20_000 }, { maxDepth: 9 }])(
  "the report is the same for any number of workers, with %o",
  async (limits) => {
    const options = {
      params: { tasks: 6, gate: 3, values: 3, resumes: 3, crashes: 2, strays: 2 },
      faults: ["regate-on-recovery", "nondeterministic-recovery", "fork-ignored", "invalid-persist"],
      ...limits,
    };
    const alone = checkSync(contract, options);
    expect(alone.verdict).toBe("violated");
    for (const workers of [2, 5]) {
      expect(await check(contract, { ...options, workers, tuning: { eagerWorkers: true } })).toEqual(alone);
    }
  },
);

test.each([check, checkSync])(
  "a child process can start after a search has reserved its memory (%#)",
  async (search) => {
    await search(contract, { preset: "paper", params: { tasks: 7, crashes: 3 } });
    expect(process.memoryUsage().arrayBuffers).toBeLessThan(totalmem() / 2);
    expect(spawnSync(process.execPath, ["--version"])).toMatchObject({ status: 0 });
  },
);
