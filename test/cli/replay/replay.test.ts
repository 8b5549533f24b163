import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkSync, contract } from "rmc";
import { describe, expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { project } from "../../support/models.ts";

const report = JSON.stringify(checkSync(contract, { faults: ["replay-on-crash"] }));
const edited = (change) => {
  const copy = JSON.parse(report);
  change(copy, copy.properties[0].trace);
  return JSON.stringify(copy);
};

describe("rmc replay", () => {
  test("passes on the warnings of a report", async () => {
    const { stdout } = await rmc(["replay", "-"], { input: edited((r) => r.warnings.push("Hollow.")) });
    expect(stdout).toContain("warning: From the search that made the report: Hollow.");
  });

  test("runs each trace of a report, and exits 1", async () => {
    const { code, stdout } = await rmc(["replay", "-"], { input: report });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/✗ PC.*✗ EO.*✗ CO.*Replayed 3 traces/s)]);
  });

  test("converts a trace to a file that it reads again", async () => {
    const json = await rmc(["replay", "-", "--property", "EO", "--json"], { input: report });
    expect(JSON.parse(json.stdout)).toMatchObject({ format: "rmc-trace", property: "EO", violated: ["PC", "EO"] });
    const drawn = await rmc(["replay", "-", "--format", "mermaid"], { input: json.stdout });
    expect(drawn).toMatchObject({ code: 1, stdout: expect.stringMatching(/^flowchart TD/), stderr: "" });
  });

  test("judges a trace by the model as it is now", async () => {
    const text = (step, most) => `import { system } from "rmc";
      export default system({ init: 0, next: (n) => (n < 3 ? [["up", n + ${step}]] : []) }).invariant("low", (n) => n < ${most});`;
    const cwd = project({ "m.ts": text(1, 2) });
    writeFileSync(join(cwd, "t.itf.json"), (await rmc(["explore", "m.ts", "--format", "itf"], { cwd })).stdout);
    const replay = () => rmc(["replay", "t.itf.json", "m.ts"], { cwd });
    expect((await replay()).code).toBe(1);
    writeFileSync(join(cwd, "m.ts"), text(1, 9));
    expect(await replay()).toMatchObject({ code: 0, stdout: expect.stringContaining("low, which it does not break") });
    writeFileSync(join(cwd, "m.ts"), text(2, 9));
    expect(await replay()).toMatchObject({ code: 2, stderr: expect.stringContaining("The model has changed") });
  });
});

describe("rmc explore", () => {
  test("exports the first counterexample, and names the others on stderr", async () => {
    const { code, stdout, stderr } = await rmc(["explore", "--fault", "replay-on-crash", "--format", "dot"]);
    expect([code, stdout.match(/ -> /g).length]).toEqual([1, 3]);
    expect(stderr).toBe("This is the trace for PC. For EO or CO, use --property.\n");
  });

  test("draws the state graph when there is no trace, or on request", async () => {
    const sound = await rmc(["explore", "--preset", "tiny", "--format", "dot"]);
    expect([sound.code, sound.stdout.match(/ -> /g).length]).toEqual([0, 86]);
    const marked = await rmc(["explore", "--fault", "replay-on-crash", "--property", "EO", "--graph"]);
    expect([marked.code, marked.stdout.match(/ -> .*penwidth/g).length]).toEqual([1, 3]);
  });
});
