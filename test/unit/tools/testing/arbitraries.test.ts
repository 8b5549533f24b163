import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkSync, contract, system } from "../../../../src/entries/index.ts";
import { contractConfigurations, traces } from "../../../../src/tools/testing/arbitraries.ts";
import { counter } from "../../../support/models.ts";

const NEXT = { up: (n) => (n < 5 ? n + 1 : "off"), down: (n) => (n > 0 ? n - 1 : "off"), clear: () => 0 };

test.each([1, 2, 3, 4, 5])(
  "every trace is valid, the shrunk ones too, and shrinks to the shortest (seed %i)",
  (seed) => {
    const seen = [];
    const staysLow = fc.property(traces(counter(5)), (trace) => {
      seen.push(trace);
      return trace.steps.every(({ state }) => state.n < 3);
    });
    const { counterexample, numShrinks } = fc.check(staysLow, { seed });
    expect(numShrinks).toBeGreaterThan(0);
    for (const { initial, steps } of seen) {
      const states = [initial, ...steps.map(({ state }) => state)];
      expect(states.map(({ n }) => n)).toEqual([0, ...steps.map(({ action }, index) => NEXT[action](states[index].n))]);
    }
    expect(fc.stringify(counterexample[0])).toBe("Trace(up → up → up)");
  },
);

test("traces keep to maxSteps, and reach every start and every outcome of a label", () => {
  const coin = system({
    init: [{ at: "a" }, { at: "b" }],
    next: () => [
      ["toss", { at: "heads" }],
      ["toss", { at: "tails" }],
    ],
  });
  const drawn = fc.sample(traces(coin, { maxSteps: 3 }), { seed: 1, numRuns: 100 });
  expect(new Set(drawn.map(({ steps }) => steps.length))).toEqual(new Set([0, 1, 2, 3]));
  const places = drawn.flatMap(({ initial, steps }) => [initial.at, ...steps.map(({ state }) => state.at)]);
  expect(new Set(places)).toEqual(new Set(["a", "b", "heads", "tails"]));
});

test("a test may change the trace that it is given", () => {
  const still = system({ init: { seen: new Set() }, next: () => [] });
  const [first, second] = fc.sample(traces(still), { seed: 1, numRuns: 2 });
  first.initial.seen.add(1);
  expect(second.initial.seen.size).toBe(0);
});

test("every contract configuration can be checked, and those with no fault hold", () => {
  const isChecked = (options) => checkSync(contract, options).complete;
  fc.assert(fc.property(contractConfigurations(), isChecked), { seed: 1, numRuns: 30 });
  const holds = (options) => {
    expect(checkSync(contract, options).verdict).toBe("holds");
  };
  fc.assert(fc.property(contractConfigurations({ faults: [] }), holds), { seed: 1, numRuns: 30 });
});

test("a failing configuration shrinks to the one fault and the smallest run", () => {
  const keepsFD = (options) => checkSync(contract, { ...options, properties: ["FD"] }).verdict === "holds";
  const { counterexample } = fc.check(fc.property(contractConfigurations(), keepsFD), { seed: 1, numRuns: 500 });
  expect(counterexample[0]).toEqual({
    faults: ["fork-ignored"],
    params: { tasks: 2, gate: 2, values: 2, resumes: 2, crashes: 0, strays: 0, parkedCrash: false },
  });
});

test("bad bounds are refused", () => {
  expect(() => contractConfigurations({ faults: ["replay"] })).toThrow('Did you mean "replay-on-crash"');
  expect(() => contractConfigurations({ max: { tasks: 1 } })).toThrow("max.tasks must be a whole number from 2");
  expect(() => traces(counter(), { maxStep: 1 })).toThrow('Did you mean "maxSteps"');
});
