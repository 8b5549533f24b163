// Each command that rmc prints is given to a shell as it stands.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bin, rmc } from "../support/cli.ts";
import { project } from "../support/models.ts";

const NAME = `-V it's "a,b" = ~!$x \u001b[2J\u202e\n支`;
const FILE = "-my model's.mjs";
const MODEL = `import { family, model, t } from "rmc";
  const name = ${JSON.stringify(NAME)};
  export default family({
    name: "odd",
    params: { rate: 0.5, word: "" },
    faults: { [name]: "breaks it" },
    build: ({ params, faults }) =>
      model({ state: { n: t.int(0, 9) }, init: { n: 0 } })
        .action("up", { when: (s) => s.n < 9, run: (s) => void s.n++ })
        .invariant(name, (s) => !(faults[name] && params.rate < 0.5 && params.word === "=~" && s.n > 0)),
  });`;
const CHOICES = ["--set", "rate=0.0000001", "--set", "word==~", `--fault=${NAME}`];

/** Runs the last command that `printed` offers. */
function paste(printed, cwd, pattern = /\brmc [a-z]+ .*/g) {
  const command = printed.match(pattern).at(-1);
  const script = `rmc() { "$NODE" "$RMC" "$@"; }; ${command}`;
  const env = { ...process.env, NODE: process.execPath, RMC: bin, NO_COLOR: "1" };
  return { command, ...spawnSync("sh", ["-c", script], { cwd, env, encoding: "utf8" }) };
}

describe.skipIf(process.platform === "win32")("pasted into a shell", () => {
  test.each([
    ["explore", ["--max-depth", "3", "--no-cache"], "--no-cache --max-depth 3"],
    ["simulate", ["--walks", "2", "--max-depth", "3"], "--walks 2 --max-depth 3"],
    ["sweep", ["--max-states", "5", "--workers", "1"], "--max-states 5"],
  ])("the command of %s shows the violation again", async (name, flags, kept) => {
    const cwd = project({ [FILE]: MODEL });
    const { stdout } = await rmc([name, ...CHOICES, ...flags, "--", FILE], { cwd });
    const again = paste(stdout, cwd);
    expect(again).toMatchObject({ status: 1, stderr: "", command: expect.stringContaining(kept) });
    expect(again.stdout).toContain("Violated: -V it's");
  });

  test.each(["-a\u202e b.json", "run.log"])("a run saved as %j is replayed", async (file) => {
    const cwd = project({ a: "" });
    const { stdout } = await rmc(["step"], { cwd, input: `run\nsave ${file}\n` });
    expect(paste(stdout, cwd)).toMatchObject({ status: 0, stdout: expect.stringContaining("1 trace, 1 step") });
  });

  test("replay offers a command that keeps its --", async () => {
    const cwd = project({ "m.mjs": MODEL });
    writeFileSync(
      join(cwd, "-t.json"),
      (await rmc(["simulate", "m.mjs", ...CHOICES, "--walks=1", "--format=itf"], { cwd })).stdout,
    );
    const { stderr } = await rmc(["replay", "--", "-t.json"], { cwd });
    expect(paste(stderr, cwd)).toMatchObject({ status: 1, stderr: "" });
  });

  test("init leads to verify", async () => {
    const cwd = project({ a: "" });
    const { stdout } = await rmc(["init", "--", "-a\t'b.yaml"], { cwd });
    writeFileSync(join(cwd, "-a\t'b.yaml"), "steps: [{ id: pay, effect: keyed }]");
    expect(paste(stdout, cwd)).toMatchObject({ status: 0, stderr: "" });
  });

  test("a suggestion holds, even over a setting that took away the file's key", async () => {
    const steps = [{ id: NAME, effect: "keyed", key: "per-attempt" }];
    const cwd = project({ "w.json": JSON.stringify({ steps, runtime: { workers: 1 } }) });
    const { stdout } = await rmc(["verify", "w.json", "--set", `steps.${NAME}.effect=plain`], { cwd });
    const fixes = paste(stdout, cwd).stdout;
    expect(paste(fixes, cwd, /rmc verify .*effect=keyed.*/g)).toMatchObject({ status: 0, stderr: "" });
  });
});
