import { expect, test } from "vitest";
import { checkImplementation } from "../../../../src/entries/index.ts";
import "../../../../src/entries/vitest.ts";
import { counter } from "../../../support/models.ts";

const never = () => new Promise(() => {});

/** A correct counter, but for `instead`, which takes over `apply` whenever the count reaches 2. */
function driverWith(instead) {
  let n = 0;
  return {
    reset: () => (n = 0),
    apply(action) {
      n = { up: n + 1, down: n - 1, clear: 0 }[action];
      return n === 2 ? instead() : undefined;
    },
    observe: () => ({ n }),
  };
}

test("maxTime ends a call that hangs, and the report names it", async () => {
  const report = await checkImplementation(counter(), driverWith(never), { maxTime: "1s" });
  expect(report).toMatchObject({
    verdict: "inconclusive",
    stoppedBy: "max-time",
    pending: { call: '`apply` of "up"' },
  });
  expect(report.pending.trace.steps.at(-1).state).toEqual({ n: 2 });
  expect(() => expect(report).not.toViolate()).toThrow('reached maxTime while `apply` of "up" had not returned');
});

test.each(["reset", "observe"])("a signal ends a hang in %s", async (method) => {
  const controller = new AbortController();
  const hang = () => new Promise(() => setTimeout(() => controller.abort()));
  const driver = { ...driverWith(() => {}), [method]: hang };
  const report = await checkImplementation(counter(), driver, { signal: controller.signal });
  expect(report).toMatchObject({
    verdict: "inconclusive",
    stoppedBy: "interrupted",
    pending: { call: `\`${method}\`` },
  });
});

test("a signal that is aborted already runs nothing", async () => {
  const report = await checkImplementation(counter(), driverWith(never), { signal: AbortSignal.abort() });
  expect(report).toMatchObject({ verdict: "inconclusive", stoppedBy: "interrupted", states: 0, steps: 0 });
});

test("a divergence is kept when the test is stopped while shortening it", async () => {
  const controller = new AbortController();
  const fail = () => {
    controller.abort();
    throw new Error("Full.");
  };
  const report = await checkImplementation(counter(), driverWith(fail), { signal: controller.signal });
  expect(report).toViolate();
  expect(report.divergence).toEqual({
    trace: expect.anything(),
    reason: expect.stringContaining("Full."),
    shortest: false,
  });
  expect(report.pending).toBeUndefined();
});
