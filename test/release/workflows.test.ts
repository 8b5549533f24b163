import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { verify } from "rmc";
import { expect, test } from "vitest";
import { rmc } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { fixtures } from "./stored.ts";

const cwd = join(fixtures, "workflows");
const read = (name) => JSON.parse(readFileSync(join(cwd, name), "utf8"));

test.each(["crash", "rivals"])("each counterexample in the report on %s replays, state for state", async (name) => {
  const { properties, workflow } = read(`${name}.report.json`);
  const traced = properties.filter(({ trace }) => trace);
  expect(traced.length).toBeGreaterThan(0);
  for (const { id, trace } of traced) {
    const { stdout } = await rmc(["replay", `${name}.report.json`, `${name}.yaml`, "--property", id, "--json"], {
      cwd,
    });
    const steps = trace.steps.map(({ text, ...step }) => step);
    expect(JSON.parse(stdout)).toMatchObject({ trace: { ...trace, steps }, violated: expect.arrayContaining([id]) });
  }
  expect((await verify(workflow)).verdict).toBe("violated");
});

test("an exported trace replays, though its deliveries would count the start", async () => {
  const { code, stdout } = await rmc(["replay", "crash.itf.json", "crash.yaml"], { cwd });
  expect([code, stdout]).toEqual([1, expect.stringContaining("worker 1 fires charge again")]);
});

test.each(["starter.yaml", "starter.json"])("%s keeps its verdicts", async (file) => {
  const { steps, warnings } = await verify(join(cwd, file));
  expect([steps.map(({ violates }) => violates), warnings]).toEqual([[[], ["EO:pay"], ["EO:notify"]], []]);
});

test("a saved search goes on, unless the workflow can do more than it has searched", async () => {
  const checkpoint = scratch();
  cpSync(join(cwd, "order-search"), checkpoint, { recursive: true });
  const file = join(cwd, "order.yaml");
  await expect(verify(file, { checkpoint, params: { "runtime.starts": 2 } })).rejects.toThrow(/other parameters/);
  await expect(verify(file, { checkpoint, maxDepth: 2 })).rejects.toThrow(/saved at depth 6/);
  expect(await verify(file, { checkpoint })).toEqual(await verify(file));
});

test("a profile keeps its settings and every violation", async () => {
  const { runtime, unexplained } = read("profile.json");
  const report = await verify({ steps: [{ id: "charge", effect: "keyed" }] }, { runtime: join(cwd, "profile.json") });
  expect(report).toMatchObject({
    verdict: "inconclusive",
    workflow: { runtime },
    doubts: unexplained.map(({ probe }) => expect.stringContaining(probe)),
  });
});
