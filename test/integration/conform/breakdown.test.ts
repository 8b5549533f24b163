import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { broken, conform, fixture, isRunning } from "../../cli/conform/support.ts";
import { rmc, start } from "../../support/cli.ts";
import { scratch } from "../../support/files.ts";

describe("an adapter that breaks down", () => {
  it.each([
    ["hangs", "sent no message for 5.0s", ["--timeout", "5s"]],
    ["crashes", "exited with code 7 before giving a result"],
    ["floods-stdout", "wrote more than 8 MiB"],
    ["floods-points", "sent more than 1000 messages"],
    ["sends-text", "not JSON: hello"],
    ["sends-unknown-step", "outside the protocol (step:"],
    ["sends-wrong-result", 'gave "resolved"'],
    ["skips-ready", "without reaching ready"],
    ["talks-after-result", "sent a message after its result"],
    ["fails-after-result", "exited with code 3 after giving its result"],
    ["is-too-new", "speaks protocol 1 only"],
  ])("and %s gives error on every probe, with its stderr", async (manner, summary, flags) => {
    const { code, probes, verdicts } = await conform(broken(manner, flags));
    expect(new Set(Object.values(verdicts))).toEqual(new Set(["error"]));
    expect(probes.resume.summary).toContain(summary);
    expect(probes.resume.stderr).toBe(`last words of ${manner}`);
    expect(code).toBe(2);
  });

  it("by flooding stderr has only the end of it kept", async () => {
    const { probes } = await conform(broken("floods-stderr"));
    expect(probes.resume).toMatchObject({ verdict: "error", stderr: "x".repeat(4000) });
  });

  it("shows its stderr in the text, and writes no profile", async () => {
    const profile = join(scratch(), "profile.json");
    const { stdout } = await rmc(["conform", ...broken("crashes", ["--profile", profile])]);
    expect(stdout).toContain("stderr  last words of crashes");
    expect(existsSync(profile)).toBe(false);
  });

  it("before it starts gives error", async () => {
    const { probes } = await conform([fixture("../../../../LICENSE")]);
    expect(probes.race).toMatchObject({ verdict: "error", summary: expect.stringContaining("could not be started") });
  });
});

describe("nothing outlives a run", () => {
  it.each([
    ["Ctrl-C", "SIGINT", []],
    ["SIGTERM", "SIGTERM", []],
    ["a timeout", null, ["--timeout", "5s"]],
  ])("that ends by %s", async (_name, signal, flags) => {
    const temporary = scratch();
    const file = join(scratch(), "pids");
    const run = start(["conform", ...broken("litters", ["--probe", "race,fork", ...flags], file)], {
      env: { TMPDIR: temporary },
    });
    await vi.waitFor(() => expect(readFileSync(file, "utf8")).toMatch(/\d+\n\d+\n/), 60_000);
    if (signal) run.child.kill(signal);

    expect(await run.done).toMatchObject(signal ? { signal, stdout: "" } : { code: 2 });
    expect(readdirSync(temporary)).toEqual([]);
    const pids = readFileSync(file, "utf8").trim().split("\n");
    await vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), 10_000);
  });
});
