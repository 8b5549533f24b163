import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { check, checkSync, contract } from "../../../src/entries/index.ts";

// Counts and shortest counterexample lengths for 48 configurations, computed independently of rmc.
const rows = JSON.parse(readFileSync(new URL("fixtures/expected.json", import.meta.url), "utf8"));

const figuresOf = ({ states, transitions, depth, properties }) => ({
  states,
  transitions,
  depth,
  violated: Object.fromEntries(
    properties.filter((p) => p.verdict !== "holds").map((p) => [p.id, p.trace.steps.length]),
  ),
});

test.each(rows)("$faults at $params", ({ params, faults, ...expected }) => {
  const report = checkSync(contract, { params, faults });
  expect(figuresOf(report)).toEqual(expected);
  expect(report.complete).toBe(true);
  expect(checkSync(contract, { params, faults, tuning: { warmUp: 0, shortcutAfter: 300 } })).toEqual(report);
  expect(checkSync(contract, { params, faults, store: "fingerprint" })).toMatchObject(report);
});

test("the paper preset has the paper's counts, and every property holds", async () => {
  const report = await check(contract, { preset: "paper" });
  expect(figuresOf(report)).toEqual({ states: 7_435_360, transitions: 14_753_519, depth: 23, violated: {} });
});

test("any combination of faults stays within the schema", () => {
  const faults = fc.subarray(Object.keys(contract.faults));
  const params = fc.record({
    tasks: fc.integer({ min: 2, max: 4 }),
    parkedCrash: fc.boolean(),
    values: fc.constant(1),
  });
  fc.assert(
    fc.property(faults, params, (faults, params) => checkSync(contract, { faults, params }).complete),
    { seed: 1, numRuns: 100 },
  );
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
