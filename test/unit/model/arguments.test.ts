import { describe, expect, test } from "vitest";
import {
  check,
  checkImplementation,
  checkLog,
  checkSync,
  contract,
  family,
  model,
  RmcError,
  Session,
  simulate,
  system,
  t,
} from "../../../src/entries/index.ts";
import { contractConfigurations, traces } from "../../../src/tools/testing/arbitraries.ts";
import "../../../src/entries/vitest.ts";
import { counter } from "../../support/models.ts";

const always = () => true;
const run = () => {};
const m = counter().invariant("any", always);
const spec = { state: { on: t.bool }, init: { on: true } };
const still = { init: 0, next: () => [] };
const sized = (more) => family({ name: "sized", params: { size: 2, mode: "a" }, build: () => m, ...more });
const driver = { reset() {}, apply() {}, observe: () => ({ n: 0 }) };
const session = Session.start(m);

/** The message of the RmcError that a call ends in, if any. */
async function messageOf(call) {
  try {
    const _kept = await call();
    return undefined;
  } catch (error) {
    expect(error).toBeInstanceOf(RmcError);
    return error.message;
  }
}

test.each([
  (x) => model(spec, x),
  (x) => system(still, x),
  (x) => family({ name: "f", build: () => m }, x),
  (x) => m.action("a", { run }, x),
  ...["invariant", "reachable", "deadlockFree", "eventually", "alwaysEventually", "eventuallyAlways"].map(
    (form) => (x) => m[form]("p", always, {}, x),
  ),
  (x) => m.leadsTo("p", always, always, {}, x),
  (x) => t.int(0, 9, x),
  (x) => t.optional(t.bool, x),
  (x) => t.struct({}, x),
  (x) => t.array(t.bool, 1, x),
  (x) => t.list(t.bool, 1, x),
  (x) => t.record(["a"], t.bool, x),
  (x) => t.set(t.bool, x),
  (x) => check(m, {}, x),
  (x) => checkSync(m, {}, x),
  (x) => simulate(m, {}, x),
  (x) => checkLog(m, ["up"], {}, x),
  (x) => checkImplementation(m, driver, {}, x),
  (x) => traces(m, {}, x),
  (x) => contractConfigurations({}, x),
  (x) => Session.start(m, {}, x),
  (x) => session.take("up", x),
  (x) => session.take("up").undo(x),
  (x) => session.reconfigure({}, x),
  (x) => session.hint([], x),
  (x) => expect(checkSync(m)).toHold("any", x),
  (x) => expect(checkSync(m)).not.toViolate("any", {}, x),
])("%s refuses one argument more", async (call) => {
  expect(await messageOf(() => call(undefined))).toBeUndefined();
  expect(await messageOf(() => call(77))).toMatch(/Too many arguments.* 77\./);
});

test.each([
  (x) => model({ ...spec, ...x }),
  (x) => system({ ...still, ...x }),
  (x) => sized(x),
  (x) => sized({ about: x }),
  (x) => sized({ about: { size: x } }),
  (x) => sized({ presets: { big: x } }),
  (x) => sized({ source: { url: "file:///m.js", ...x } }),
  (x) => m.action("a", { run, ...x }),
  (x) => m.invariant("p", always, x),
  (x) => check(m, x),
  (x) => checkSync(m, x),
  (x) => simulate(m, x),
  (x) => checkLog(m, ["up"], x),
  (x) => checkImplementation(m, driver, x),
  (x) => traces(m, x),
  (x) => contractConfigurations(x),
  (x) => contractConfigurations({ max: x }),
  (x) => Session.start(m, x),
  (x) => session.reconfigure(x),
  (x) => expect(checkSync(m)).not.toViolate("any", x),
])("%s refuses an unknown option, and guesses nothing far-fetched", async (call) => {
  expect(await messageOf(() => call({}))).toBeUndefined();
  const message = await messageOf(() => call({ zebra: 1 }));
  expect(message).toContain('Unknown option "zebra"');
  expect(message).not.toContain("Did you mean");
});

test.each([
  [() => m.action("a", { guard: always, run }), 'Did you mean "when"'],
  [() => m.action("a", { effect: run }), 'Did you mean "run"'],
  [() => system({ ...still, fairness: {} }), 'Did you mean "fair"'],
  [() => model({ ...spec, actions: {} }), "as in .action("],
  [() => checkSync(m, { timeout: 5 }), 'Did you mean "maxTime"'],
  [() => sized({ about: { size: { maximum: 3 } } }), 'Did you mean "max"'],
  [() => sized({ about: { size: { choices: ["1"] } } }), 'for the number parameter "size"'],
  [() => sized({ about: { size: { min: "1" } } }), "must be numbers"],
  [() => m.eventually("p", always, always), /Did you mean leadsTo.*\n +at .*arguments\.test\.ts/],
  [() => m.invariant("p", always, "a name"), "must be an object"],
  [() => checkSync(contract, ["no-recovery"]), "must be an object"],
  [() => checkSync(m, { strict: "yes" }), "true or false"],
  [() => simulate(m, { signal: new AbortController() }), "controller.signal"],
  [() => session.hint("any"), "takes an array"],
  [() => expect(checkSync(m)).not.toViolate({ steps: 1 }), "id of one property"],
  [() => expect(checkSync(m)).not.toViolate("any", { steps: "1" }), "whole number"],
])("%s says %s", async (mistake, words) => {
  expect(await messageOf(mistake)).toMatch(words);
});

test("validate gives a message or nothing, and a predicate is refused whichever way it answers", () => {
  const predicate = sized({ validate: ({ size }) => size > 1 });
  for (const size of [1, 2]) expect(() => checkSync(predicate, { params: { size } })).toThrow("must return a message");
  const terse = sized({ validate: ({ size }) => size < 2 && "Too small." });
  expect(checkSync(terse).verdict).toBe("holds");
  expect(() => checkSync(terse, { params: { size: 1 } })).toThrow("Too small.");
});

describe("a driver", () => {
  class Counter {
    n = 0;
    applied = [];
    reset() {
      this.n = 0;
    }
    apply(action) {
      this.n = { up: this.n + 1, down: this.n - 1, clear: 0 }[action];
    }
    observe() {
      return { n: this.n };
    }
    resetAll() {}
    executed() {}
  }

  test("may have members of its own", async () => {
    expect(await checkImplementation(m, new Counter())).toHold();
  });

  test("may not misspell one of ours, even in its class", async () => {
    class Misspelt extends Counter {
      expects() {}
    }
    await expect(checkImplementation(m, new Misspelt())).rejects.toThrow(/"expects".*Did you mean "expected"/);
    await expect(checkImplementation(m, { reset: run, aply: run, observe: run })).rejects.toThrow('mean "apply"');
  });
});
