import { check, checkImplementation, checkSync, family, model, simulate, t } from "rmc";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { renderReport } from "../../../src/formats/text/report.ts";
import "rmc/vitest";
import { rmc } from "../../support/cli.ts";
import { counter, project } from "../../support/models.ts";

const DOOR = `import { family, model, t } from "rmc";
export default family({
  name: "door",
  faults: { forced: "It opens without a key" },
  build: ({ faults }) =>
    model({ state: { open: t.bool }, init: { open: false } })
      .action("unlock", { when: (s) => faults.forced && !s.open, run: (s) => void (s.open = true) })
      .invariant("shut", (s) => !s.open)
      .leadsTo("closes", (s) => s.open, (s) => !s.open),
});`;
const door = (words, input) => {
  const [command, ...flags] = words.split(" ");
  return rmc([command, "door.js", ...flags], { cwd: project({ "door.js": DOOR }), input });
};
const BOTH = /warning: "closes" holds vacuously.*\nwarning: The action "unlock" never fired/;

describe("the command line", () => {
  test.each([
    ["explore", /\nHolds, with 2 warnings\.\n/],
    ["simulate --walks 3", /\nInconclusive, with 2 warnings: /],
    ["matrix", /never fired\. \(In the check with no fault\.\)/],
    ["sweep", /never fired\. \(In the check with no fault\.\)/],
  ])("rmc %s has them in its text, and --strict exits 2", async (words, line) => {
    const { code, stdout, stderr } = await door(`${words} --strict`);
    expect(stdout).toMatch(BOTH);
    expect(stdout).toMatch(line);
    expect([code, stderr]).toEqual([2, "error: --strict refuses 2 warnings.\n"]);
  });

  test.each([
    ["explore --json", 0],
    ["explore --format itf", 0],
    ["explore --graph", 0],
    ["simulate --walks 3 --format mermaid", 3],
    ["matrix --format markdown", 0],
    ["sweep --format csv", 0],
  ])("rmc %s has them on stderr, and exits %i as without them", async (words, exit) => {
    const { code, stdout, stderr } = await door(words);
    expect(stderr).toMatch(BOTH);
    expect(stdout).not.toContain("warning:");
    expect(code).toBe(exit);
  });

  test("a hint that finds nothing has them", async () => {
    expect((await door("step --no-cache", "hint\n")).stdout).toMatch(BOTH);
  });

  test("the induction has them", async () => {
    const { code, stdout } = await rmc("induct --preset tiny --set crashes=0 --strict".split(" "));
    expect([code, stdout]).toEqual([2, expect.stringMatching(/"crash" never fired.*with 1 warning\./s)]);
  });
});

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
