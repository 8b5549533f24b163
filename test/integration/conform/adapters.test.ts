import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { broken, conform, fixture } from "../../cli/conform/support.ts";
import { rmc } from "../../support/cli.ts";
import { root, scratch } from "../../support/files.ts";

it("an adapter that only claims success never conforms", async () => {
  const { verdicts } = await conform(broken("does-nothing", ["--probe", "stray-resume,race,fork,crash-sweep"]));
  expect(Object.values(verdicts)).not.toContain("conforms");
});

it("an adapter that supports nothing is inconclusive", async () => {
  const { code, verdicts } = await conform(broken("supports-nothing", ["--probe", "resume,race"]));
  expect(verdicts).toEqual({ resume: "unsupported", race: "unsupported" });
  expect(code).toBe(3);
});

it("an adapter's advice on a missing framework is passed on", async () => {
  expect(await rmc(["conform", ...broken("lacks-framework")])).toMatchObject({ code: 2, stderr: "error: Get it.\n" });
});

describe("an adapter in TypeScript", () => {
  const snapshots = (...args) => [fixture("snapshots.ts"), ...args];

  it("gets each kind of verdict, marked where it rests on its own storage", async () => {
    const profile = join(scratch(), "profile.json");
    const ids = "resume,crash-after-record,invalid-state,stray-resume,race";
    const { probes, report } = await conform(snapshots("--probe", ids, "--set", "cites=all", "--profile", profile), {
      cwd: scratch(),
      env: { LANGSMITH_TRACING: "true" },
    });
    expect(probes).toMatchObject({
      resume: { verdict: "conforms", adapterStorage: false },
      "crash-after-record": { verdict: "unsupported" },
      "invalid-state": { verdict: "unsupported", summary: "it has no schema" },
      "stray-resume": { verdict: "conforms", adapterStorage: true },
      race: { verdict: "documented", adapterStorage: true, documented: { url: "https://example.com/locks" } },
    });
    expect(report.notes[0]).toContain("1,false,true");
    expect(JSON.parse(readFileSync(profile, "utf8")).runtime).toEqual({ reenters: false });
  });

  it("is not excused by a citation that covers only part of the failure", async () => {
    const { code, stdout } = await rmc(["conform", ...snapshots("--probe", "race", "--set", "cites=pay")]);
    expect(stdout).toMatch(/race +CO +violates\*/);
    expect(stdout).toContain("* Depends on storage that the adapter owns");
    expect(stdout).not.toContain("\u001b");
    expect(code).toBe(1);
  });

  it("has its exception reported with the stack", async () => {
    const { probes } = await conform(snapshots("--probe", "fork"));
    expect(probes.fork).toMatchObject({
      verdict: "error",
      stderr: expect.stringMatching(/A bug in the adapter.\n +at/),
    });
  });
});

it("the adapter in the docs runs", async () => {
  const page = readFileSync(join(root, "docs/adapter-protocol.md"), "utf8");
  const cwd = scratch();
  writeFileSync(join(cwd, "files.ts"), /```ts\n(.*?)```/s.exec(page)[1]);
  const { verdicts } = await conform(["files.ts", "--probe", "resume,race,fork"], { cwd });
  expect(verdicts).toEqual({ resume: "conforms", race: "conforms", fork: "unsupported" });
});
