// Real LangGraph and LlamaIndex Workflows, from conda-forge.
import { execFile, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";

const spec = join(import.meta.dirname, "environment.yml");
const key = createHash("sha256").update(readFileSync(spec)).digest("hex").slice(0, 12);
const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "rmc", `python-frameworks-${key}`);
const complete = join(prefix, ".complete");
const skip = !process.env.CI && !existsSync(complete) && spawnSync("micromamba", ["--version"]).status !== 0;

async function install() {
  if (existsSync(complete)) return;
  rmSync(prefix, { recursive: true, force: true });
  await promisify(execFile)("micromamba", ["create", "--yes", "--prefix", prefix, "--file", spec]);
  writeFileSync(complete, "");
}

async function conform(...args) {
  const { stdout, stderr } = await rmc(["conform", ...args, "--python", prefix, "--json"]);
  expect(stdout, stderr).not.toBe("");
  const report = JSON.parse(stdout);
  const probe = (id) => report.probes.find((each) => each.id === id);
  const verdicts = Object.fromEntries(report.probes.map(({ id, verdict }) => [id, verdict]));
  const paid = (id) => probe(id).cases[0].ledger.flatMap(({ step, value }) => (step === "pay" ? value : []));
  return { report, probe, verdicts, paid };
}

const WITH_NO_CLAIM = {
  resume: "conforms",
  "crash-after-record": "conforms",
  "crash-before-record": "window",
  "crash-while-parked": "conforms",
  "crash-sweep": "window",
  "stray-resume": "violates",
  race: "violates",
  "late-joiner": "violates",
  "frozen-winner": "violates",
  "recovery-repeat": "conforms",
};

describe.skipIf(skip)("Python frameworks", () => {
  beforeAll(install);

  const langgraph = (...args) => conform("langgraph-py", "--set", "saver=journal", ...args);

  test("LangGraph", async () => {
    const { report, probe, verdicts, paid } = await langgraph();
    expect(report.versions.langgraph).toBe("1.1.3");
    expect(verdicts).toEqual({
      ...WITH_NO_CLAIM,
      "crash-resend-input": "documented",
      "stray-resume": "documented",
      fork: "violates",
      "invalid-state": "documented",
    });
    expect(paid("crash-after-record")).toEqual(["A"]);
    expect(paid("fork")).toEqual(["A", "A"]);
    expect(probe("stray-resume").cases.map(({ verdict }) => verdict)).toEqual(["conforms", "documented"]);
    expect(probe("race").adapterStorage).toBe(true);
  });

  test.each([
    ["replay", ["A"]],
    ["update-state", ["A", "B"]],
  ])("LangGraph's fork by %s", async (fork, answers) => {
    expect((await langgraph("--probe", "fork", "--set", `fork=${fork}`)).paid("fork")).toEqual(answers);
  });

  test("LangGraph announces what a crash loses when it stores only on exit", async () => {
    const { verdicts, paid } = await langgraph("--probe", "crash-after-record", "--durability", "exit");
    expect(verdicts).toEqual({ "crash-after-record": "documented" });
    expect(paid("crash-after-record")).toEqual(["A", "A"]);
  });

  test("a missing saver is named, with both ways out", async () => {
    const { code, stderr } = await rmc(["conform", "langgraph-py", "--python", prefix]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/pip install langgraph-checkpoint-sqlite.*saver=journal/);
  });

  test("LlamaIndex Workflows", async () => {
    const { probe, verdicts, paid } = await conform("llamaindex");
    expect(verdicts).toEqual({
      ...WITH_NO_CLAIM,
      "crash-resend-input": "conforms",
      fork: "conforms",
      "invalid-state": "violates",
    });
    expect(paid("fork")).toEqual(["A", "B"]);
    expect(probe("crash-after-record").adapterStorage).toBe(true);
  });

  test.each([
    ["between-steps", 1],
    ["inside-step", 2],
  ])("LlamaIndex waiting %s asks %i time(s)", async (wait, times) => {
    const { probe, verdicts } = await conform("llamaindex", "--probe", "resume,stray-resume", "--set", `wait=${wait}`);
    expect(verdicts).toEqual({ resume: "conforms", "stray-resume": "violates" });
    expect(probe("resume").cases[0].timeline.filter(({ detail }) => detail === "pay:enter")).toHaveLength(times);
  });
});
