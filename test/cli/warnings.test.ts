import { describe, expect, test } from "vitest";
import "rmc/vitest";
import { rmc } from "../support/cli.ts";
import { project } from "../support/models.ts";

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
