import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { written } from "../../cli/conform/support.ts";
import { rmc } from "../../support/cli.ts";
import { scratch } from "../../support/files.ts";

describe("wrong usage", () => {
  it.each([
    ["langgraph", 'Did you mean "langgraph-js"?'],
    ["./nothing.mjs", "There is no adapter file"],
    ["reference --probe rase", 'Did you mean "race"?'],
    ["reference --fault fork-ignore", 'Did you mean "fork-ignored"?'],
    ["reference --set lease=fence", 'Did you mean "fenced"?'],
    ["reference --durability sync", 'Unknown setting "durability"'],
    ["reference --racers 17", "--racers must be a whole number from 2 to 16"],
    ["reference --racers 1", "--racers must be a whole number from 2 to 16"],
    ["reference --install", "--install is for dbos, langgraph-js, mastra, openai-agents"],
    ["mastra --guard", "--guard is for"],
    ["dbos --postgres localhost", "--postgres needs a URL"],
    ["reference --profile no/such/folder/profile.json", "its folder does not exist"],
  ])("rmc conform %s", async (line, message) => {
    const { code, stdout, stderr } = await rmc(["conform", ...line.split(" ")]);
    expect(stderr).toContain(message);
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  });
});

it("a missing framework says how to install it", async () => {
  const { code, stderr } = await rmc(["conform", "langgraph-js", "--project", scratch()]);
  expect(stderr).toContain("rmc conform langgraph-js --install");
  expect(stderr).toContain("npm install @langchain/langgraph");
  expect(code).toBe(2);
});

it("a failed install shows npm's complaint, and leaves nothing in the cache", async () => {
  const [programs, cache] = [scratch(), scratch()];
  // rmc puts the folder of its Node.js first on the PATH, so the failing npm needs a Node.js beside it.
  mkdirSync(join(programs, "bin"));
  const script = (name, body) => writeFileSync(join(programs, "bin", name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  script("node", `echo '${JSON.stringify({ path: join(programs, "bin/node"), major: 20 })}'`);
  script("npm", "echo no network >&2; exit 1");
  const args = ["conform", "mastra", "--install", "--node", join(programs, "bin/node")];
  const { code, stderr } = await rmc(args, { env: { RMC_CACHE_DIR: cache } });
  expect(stderr).toContain('Could not install mastra: "npm ci" failed.\nno network');
  expect(readdirSync(cache)).toEqual([]);
  expect(code).toBe(2);
});

describe("a baseline", () => {
  const race = (...args) => rmc(["conform", "reference", "--probe", "race", ...args]);

  it("passes a known violation, and fails a change for the better", async () => {
    const file = written((await race("--fault", "concurrent-consume", "--json")).stdout);
    expect(await race("--fault", "concurrent-consume", "--baseline", file)).toMatchObject({ code: 0 });
    const changed = await race("--baseline", file, "--json");
    expect(changed).toMatchObject({ code: 1, stderr: expect.stringContaining("race: violates → conforms") });
    expect(JSON.parse(changed.stdout).schema).toBe(1);
  });

  it("of another framework is refused", async () => {
    const { code, stderr } = await race(
      "--baseline",
      written(JSON.stringify({ schema: 1, framework: "Mastra", probes: [{ id: "race", verdict: "conforms" }] })),
    );
    expect(stderr).toContain("is a baseline for Mastra, not for reference");
    expect(code).toBe(2);
  });
});
