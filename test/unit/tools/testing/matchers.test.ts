import { describe, expect, test } from "vitest";
import { check, checkImplementation, checkLog, checkSync, contract, simulate } from "../../../../src/entries/index.ts";
import "../../../../src/entries/vitest.ts";
import { counter } from "../../../support/models.ts";

const sound = checkSync(contract, { preset: "tiny" });
const broken = checkSync(contract, { faults: ["replay-on-crash"] });

test("pass on the right verdict, and negated on the wrong one", async () => {
  expect(sound).toHold();
  expect(sound).not.toViolate();
  expect(sound).not.toViolate("EO");
  expect(broken).not.toHold();
  expect(broken).toHold("FD");
  expect(broken).toViolate("EO", { steps: 3 });
  expect(broken).not.toViolate("EO", { steps: 4 });
  await expect(check(contract)).resolves.toHold();
});

test("fail with the counterexample", () => {
  expect(() => expect(broken).toHold()).toThrow(/✗ EO.*crash\(replay\).*fires its effect again/s);
  expect(() => expect(broken).not.toViolate("EO")).toThrow(/"EO" not to be violated.*crash\(replay\)/s);
  expect(() => expect(broken).toViolate("EO", { steps: 2 })).toThrow(/in 2 steps.*\(3 steps\)/s);
  expect(() => expect(broken).toViolate("FD")).toThrow(/"FD" to be violated.*✓ FD/s);
  expect(() => expect(sound).not.toHold()).toThrow("not to hold");
});

describe.each([
  ["a search cut short", () => checkSync(contract, { maxDepth: 1 }), undefined, "inconclusive"],
  [
    "a property left undecided",
    () => checkSync(contract, { faults: ["replay-on-crash"], bail: true }),
    "CO",
    "inconclusive",
  ],
  ["a simulation", () => simulate(contract, { walks: 5, seed: 1 }), undefined, "inconclusive"],
  ["a model with no property", () => checkSync(counter()), undefined, "No property was checked"],
  ["a misspelt property", () => broken, "E0", "Unknown property"],
  ["something else", () => ({ verdict: "holds" }), undefined, "Expected a report"],
])("%s", (_, make, id, message) => {
  test.each(["toHold", "toViolate"])("fails %s, negated or not", async (matcher) => {
    const report = await make();
    expect(() => expect(report)[matcher](id)).toThrow(message);
    expect(() => expect(report).not[matcher](id)).toThrow(message);
  });
});

test("notice a missing await and a misspelt option", () => {
  expect(() => expect(Promise.resolve(sound)).not.toViolate()).toThrow("Is an `await` missing?");
  expect(() => expect(broken).toViolate("EO", { step: 9 })).toThrow('Did you mean "steps"');
});

test("take the reports of the other tools", async () => {
  expect(await simulate(contract, { faults: ["replay-on-crash"], seed: 1, walks: 50 })).toViolate("EO");
  const log = await checkLog(counter(), ["up", "down", "down"]);
  expect(() => expect(log).toHold()).toThrow("Line 3 does not fit the model: down is not enabled.");
  const stuck = await checkImplementation(counter(), { reset() {}, apply() {}, observe: () => ({ n: 0 }) });
  expect(stuck).toViolate(undefined, { steps: 1 });
  expect(() => expect(stuck).toHold()).toThrow(/n is 1 in the model, but 0 in the implementation.*up/s);
});
