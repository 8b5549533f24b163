import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkSync, contract } from "rmc";
import { describe, expect, test } from "vitest";
import { instanceFor } from "../../../src/cli/recordings.ts";
import { readRecording } from "../../../src/formats/read.ts";
import { rerun } from "../../../src/formats/rerun.ts";
import { readText } from "../../../src/host/input-file.ts";
import { rmc } from "../../support/cli.ts";
import { project } from "../../support/models.ts";

const report = JSON.stringify(checkSync(contract, { faults: ["replay-on-crash"] }));
const edited = (change) => {
  const copy = JSON.parse(report);
  change(copy, copy.properties[0].trace);
  return JSON.stringify(copy);
};

describe("a bad file gets a message that names the cause", () => {
  test.each([
    ["empty", " \n", "damaged-trace", "the file is empty"],
    ["cut short", report.slice(0, 500), "damaged-trace", "not valid JSON"],
    ["nested without end", "[".repeat(9000) + "]".repeat(9000), "damaged-trace", "deeper than the limit"],
    ["missing its steps", edited((_, trace) => delete trace.steps), "damaged-trace", "must have `initial` and `steps`"],
    ["missing a state", edited((_, trace) => delete trace.steps[1].state), "damaged-trace", "step 2 must have"],
    ["looping nowhere", edited((_, trace) => Object.assign(trace, { loop: 9 })), "damaged-trace", "`loop` is 9"],
    ["looping wrongly", edited((_, trace) => Object.assign(trace, { loop: 0 })), "damaged-trace", "does not lead back"],
    ["bad ITF", '{"vars": ["n"], "states": [{"n": {"#bigint": "x"}}]}', "damaged-trace", "is not an ITF value"],
    ["text", "✗ EO", "foreign-trace", "It is not JSON"],
    ["a manifest", '{"name": "app"}', "foreign-trace", 'Its fields are ["name"]'],
    [
      "another model's",
      edited((r) => Object.assign(r, { model: "job", params: { a: 1 } })),
      "foreign-trace",
      '"job", not "contract"',
    ],
    ["a pass", JSON.stringify(checkSync(contract)), "no-trace", "no trace to replay"],
    [
      "from a newer rmc",
      edited((r) => Object.assign(r, { schema: 2 })),
      "outdated-trace",
      "schema 2, but this version",
    ],
    ["of a lost fault", edited((r) => r.faults.push("gone")), "outdated-trace", 'Unknown fault "gone"'],
    [
      "without its fault",
      edited((r) => r.faults.pop()),
      "outdated-trace",
      "Step 2 cannot be taken: crash(replay) is not enabled",
    ],
    [
      "of other states",
      edited((_, trace) => trace.steps[2].state.next++),
      "outdated-trace",
      "next is 2 in the model, but 3 in the trace",
    ],
    ["of another start", edited((_, trace) => trace.initial.next++), "outdated-trace", "not an initial state"],
  ])("%s", (_, text, code, message) => {
    const replay = () => {
      const recording = readRecording(text);
      rerun(instanceFor(contract, recording, {}).definition, recording.traces[0]);
    };
    expect(replay).toThrow(expect.objectContaining({ code, message: expect.stringContaining(message) }));
  });
});

test.each(["utf8", "utf16le"])("a file saved as %s with a byte order mark is read", async (encoding) => {
  const folder = project({ "t.json": Buffer.from(`\ufeff${report}`, encoding) });
  expect(await readText(join(folder, "t.json"))).toBe(report);
});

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
