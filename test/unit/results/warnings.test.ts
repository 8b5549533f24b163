import { describe, expect, onTestFinished, test, vi } from "vitest";
import { check, checkImplementation, checkSync, family, model, simulate, t } from "../../../src/entries/index.ts";
import { renderReport } from "../../../src/formats/text/report.ts";
import "../../../src/entries/vitest.ts";
import { counter } from "../../support/models.ts";

const stuck = counter().action("never", { when: () => false, run() {} });
const hollow = stuck.invariant("any", () => true);

test("strict throws the warnings, but lets a clean report and a violation through", async () => {
  const strict = { strict: true };
  const refusal = expect.objectContaining({
    code: "warnings",
    message: expect.stringContaining('"never" never fired'),
  });
  expect(() => checkSync(hollow, strict)).toThrow(refusal);
  await expect(check(hollow, strict)).rejects.toThrow(refusal);
  await expect(simulate(hollow, { ...strict, walks: 5 })).rejects.toThrow(refusal);
  expect(
    checkSync(
      counter().invariant("any", () => true),
      strict,
    ).verdict,
  ).toBe("holds");
  const broken = checkSync(
    stuck.invariant("low", (s) => s.n < 2),
    strict,
  );
  expect(renderReport(broken)).toContain("Violated: low, with 1 warning.");
});

test("a matcher that passes prints the warnings, once for each report", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const report = checkSync(hollow);
  expect(report).toHold("any");
  expect(report).not.toViolate();
  let n = 0;
  const apply = (action) => (n = { up: n + 1, down: n - 1, clear: 0 }[action]);
  expect(await checkImplementation(stuck, { reset: () => (n = 0), apply, observe: () => ({ n }) })).toHold();
  expect(warn.mock.calls).toEqual(Array(2).fill(['warning: The action "never" never fired.']));
});

describe.each([
  ["a search", (subject, options = {}) => check(subject, options)],
  ["walks", (subject, options = {}) => simulate(subject, { ...options, seed: 1, walks: 20 })],
])("in %s", (_, reportOn) => {
  test("an action is warned of if none of its bindings ever changed the state", async () => {
    const subject = counter()
      .action("copy", { run: ({ n }) => void n++ })
      .action("add", { each: { by: [0, 1] }, when: (s) => s.n < 3, run: (s, { by }) => (s.n += by) })
      .invariant("any", () => true);
    expect((await reportOn(subject)).warnings).toEqual([expect.stringContaining('"copy" never changed the state')]);
  });

  test("deadlockFree is warned of if only steps that change nothing hold it up", async () => {
    const queue = family({
      name: "queue",
      params: { final: 3 },
      build: ({ params }) =>
        model({ state: { taken: t.int(0, 2) }, init: { taken: 0 } })
          .action("take", { run: (s) => (s.taken = Math.min(s.taken + 1, 2)) })
          .action("peek", { each: { n: [0, 1] }, when: (s) => s.taken === 1, run: (s, { n }) => (s.taken += n) })
          .deadlockFree("live", (s) => s.taken === params.final),
    });
    const { warnings, properties } = await reportOn(queue);
    expect(warnings).toEqual([
      expect.stringMatching(/"live" is held up only by steps that change nothing.*but take\./),
    ]);
    expect(properties[0].idle).toEqual({ after: ["take", expect.any(String)], steps: ["take"] });
    expect((await reportOn(queue, { params: { final: 2 } })).warnings).toEqual([]);
  });
});
