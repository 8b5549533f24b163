import { checkSync, contract, model, t } from "rmc";
import { expect, test, vi } from "vitest";
import { renderReport } from "../../src/formats/text/report.ts";
import { rmc, start } from "../support/cli.ts";

test("a fault's counterexamples read as a story, and the command under each reproduces it", async () => {
  const { code, stdout } = await rmc(["explore", "--fault", "replay-on-crash"]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/✗ PC .*\(3 steps\).*✗ EO .*\(3 steps\).*✗ CO .*\(6 steps\).*✓ FD/s);
  expect(stdout).toMatch(/step 1 fires its effect again\n.*effects\[1\] 1 → 2/);
  const [story, command] = /✗ CO.*?Reproduce: rmc ([^\n]*)/s.exec(stdout);
  expect((await rmc(command.split(" "))).stdout).toContain(story);
});

test("--json prints what check returns", async () => {
  const flags = "--preset tiny --set crashes=2 --fault no-recovery,fork-ignored --property FD --property LIVE --json";
  const { stdout } = await rmc(["explore", ...flags.split(" ")]);
  const options = {
    preset: "tiny",
    params: { crashes: 2 },
    faults: ["fork-ignored", "no-recovery"],
    properties: ["FD", "LIVE"],
  };
  expect(JSON.parse(stdout)).toStrictEqual(checkSync(contract, options));
});

test.each([
  ["", 0, "Holds"],
  ["--fault no-recovery", 1, "the run stays here forever"],
  ["--fault no-recovery --no-liveness", 0, "Holds"],
  ["--max-depth 3", 3, "Inconclusive"],
  ["--max-states 50", 3, "state limit"],
  ["--preset paper --max-time 50ms", 3, "time limit"],
  ["--preset paper --fault replay-on-crash --max-memory 200M", 1, "memory limit"],
  ["--preset paper --fault replay-on-crash --bail", 1, "Violated: PC, EO."],
  ["--store fingerprint", 0, "64-bit fingerprint"],
])("explore %s exits %i", async (flags, code, text) => {
  expect(await rmc(["explore", ...flags.split(" ").filter(Boolean)])).toMatchObject({
    code,
    stdout: expect.stringContaining(text),
  });
});

test.each([
  ["--fault replay-on-crsh", 'Did you mean "replay-on-crash"'],
  ["--preset papr", 'Did you mean "paper"'],
  ["--set task=3", 'Did you mean "tasks"'],
  ["--property eo", 'Did you mean "EO"'],
  ["--format jsn", 'Did you mean "json"'],
  ["contrct", 'Did you mean "contract"'],
  ["--set tasks=1", "nearest valid value is 2"],
  ["--set tasks=1e9", "nearest valid value is 200"],
  ["--set tasks=", "must be a whole number"],
  ["--set gate=4", "at most tasks (3)"],
  ["--set parkedCrash=maybe", "true or false"],
  ["--workers 0", "--workers must be a whole number from 1"],
  ["--max-states many", "--max-states must be a whole number"],
  ["--max-time 90", "such as 90s"],
  ["--property LIVE --no-liveness", "liveness is switched off"],
  ["--bale", "Did you mean --bail"],
])("explore %s exits 2 and says why", async (flags, text) => {
  const { code, stdout, stderr } = await rmc(["explore", ...flags.split(" ")]);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain(text);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("a long search shows progress and violations on stderr, and Ctrl-C prints what is known", async () => {
  const { child, output, done } = start(["explore", "--preset", "paper", "--fault", "replay-on-crash", "--json"]);
  await vi.waitFor(
    () => expect(output.stderr).toMatch(/✗ EO is violated in 3 steps.*states · [\d,]+\/s · depth \d+ · .*iB/s),
    60_000,
  );
  child.kill("SIGINT");
  const { code, stdout } = await done;
  expect(code).toBe(1);
  const report = JSON.parse(stdout);
  expect(report).toMatchObject({ complete: false, stoppedBy: "interrupted" });
  expect(report.properties.slice(1, 3).map(({ verdict }) => verdict)).toEqual(["violated", "inconclusive"]);
});

test("colour is off in a pipe, on when forced, and off under NO_COLOR", async () => {
  const coloured = async (env) => (await rmc(["explore"], { env })).stdout.includes("\u001b[");
  expect(await Promise.all([{}, { FORCE_COLOR: "1" }, { FORCE_COLOR: "1", NO_COLOR: "1" }].map(coloured))).toEqual([
    false,
    true,
    false,
  ]);
});

test("a model's text cannot drive the terminal", () => {
  const nasty = "\u001b[2J\u202e";
  const built = model({ state: { [nasty]: t.enum("a", nasty) }, init: { [nasty]: "a" } })
    .action(nasty, { each: { v: [nasty] }, run: (s) => (s[nasty] = nasty), say: () => nasty })
    .invariant(nasty, (s) => s[nasty] === "a", { name: nasty, explain: () => nasty });
  const text = renderReport(checkSync(built));
  expect(text).toContain("\\u001b[2J");
  expect([text.includes("\u001b"), text.includes("\u202e")]).toEqual([false, false]);
});

test("rmc faults lists every fault, parameter and property", async () => {
  const listing = JSON.parse((await rmc(["faults", "--json"])).stdout);
  expect([listing.faults.length, listing.params.length, listing.properties.length]).toEqual([13, 7, 8]);
  const { stdout } = await rmc(["faults"]);
  for (const { name } of [...listing.faults, ...listing.params, ...listing.properties]) expect(stdout).toContain(name);
});
