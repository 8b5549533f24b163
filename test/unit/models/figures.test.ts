import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkSync, contract } from "../../../src/entries/index.ts";
import { effort } from "../../support/effort.ts";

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
  if (report.states > effort(400, Infinity)) return;
  expect(checkSync(contract, { params, faults, tuning: { warmUp: 0, shortcutAfter: 300 } })).toEqual(report);
  expect(checkSync(contract, { params, faults, store: "fingerprint" })).toMatchObject(report);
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
    { seed: 1, numRuns: effort(15, 100) },
  );
});
