import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rmc } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

const step = (lines, args = [], cwd = undefined) => rmc(["step", ...args], { input: lines.join("\r\n"), cwd });

test("a script breaks a property, undoes, and stops at quit", async () => {
  const { code, stdout } = await step(
    ["run", "hint", "crash", "1", "undo", "quit", "run"],
    ["--fault=replay-on-crash"],
  );
  expect(code).toBe(0);
  expect(stdout).toContain("Hint: Try crash(replay).");
  expect(stdout).toContain("EO is violated: step 1's effect fired twice");
  expect(stdout.split("> undo")[1]).not.toContain("violated");
  expect(stdout.trimEnd().endsWith("> quit")).toBe(true);
});

test("a mistake gets a message, and the session goes on", async () => {
  const { code, stdout, stderr } = await step(["rnu", "crash", "undo", "fault nope", "goto x", "\u001b[2J", "run"]);
  expect(code).toBe(0);
  expect(stderr.match(/^error:/gm)).toHaveLength(6);
  expect(stderr).toContain('Did you mean "run"');
  expect(stderr).toContain('"crash" is not enabled here');
  expect(stdout + stderr).not.toContain("\u001b");
  expect(stdout).toContain("step 1  run");
});

test("faults switch, and branches are kept", async () => {
  const { stdout } = await step(["run", "crash", "undo", "interrupt", "fault no-recovery", "branch", "branch 1"]);
  expect(stdout).toMatch(/1 +2 steps +run → crash\(refuse\)\n +\* +2 +2 steps +run → interrupt/);
  expect(stdout).toContain("LIVE is violated");
});

test("a trace is saved, but never over another kind of file", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "notes.txt"), "mine");
  const lines = ["save", "run", "crash", "run", "save notes.txt", "save no/folder.json", "save"];
  const { stderr } = await step(lines, ["--fault=replay-on-crash"], folder);
  expect(stderr.match(/Cannot write/g)).toHaveLength(2);
  expect(readFileSync(join(folder, "notes.txt"), "utf8")).toBe("mine");
  expect(JSON.parse(readFileSync(join(folder, "trace.json"), "utf8")).trace.steps).toHaveLength(3);
  const replayed = await rmc(["replay", "trace.json"], { cwd: folder });
  expect(replayed).toMatchObject({ code: 1, stdout: expect.stringContaining("fires its effect again") });
});

test("a workflow file is stepped through, and a run that is stuck replays", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "flow.yaml"), "steps: [{ id: pay }]\nruntime: { recovery: none }");
  const { stdout } = await step(["read", "crash", "recover", "save"], ["flow.yaml"], folder);
  expect(stdout).toContain("LIVE is violated");
  expect(stdout).toContain("rmc replay trace.json flow.yaml");
  const replayed = await rmc(["replay", "trace.json", "flow.yaml"], { cwd: folder });
  expect(replayed).toMatchObject({ code: 1, stdout: expect.stringContaining("LIVE") });
});
