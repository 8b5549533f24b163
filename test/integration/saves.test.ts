import * as fs from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { rmc, start } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { savedDepth } from "../support/saves.ts";

describe.each(["exact", "fingerprint"])("with the %s store", (store) => {
  test("a search that is killed again and again, in saves too, ends with the same report", async () => {
    const folder = scratch();
    const flags = `--preset paper --set tasks=7 --set resumes=4 --set crashes=3 --fault regate-on-recovery --store ${store} --json`;
    const command = ["explore", ...flags.split(" ")];
    const saving = [...command, "--checkpoint", folder, "--checkpoint-every", "1ms"];
    const whole = await rmc(command);
    let kills = 0;
    // Each run is killed at the first sight of a file: a piece that is being written, or the manifest's draft.
    for (const [round, sight] of [/bin$/, /json$/, /edges/, /new$/, /json$/, /nodes/, /json$/, /bin$/].entries()) {
      const { child, done } = start([...saving, "--workers", String(1 + (round % 3))]);
      const watcher = fs.watch(folder, (_, name) => sight.test(name) && child.kill("SIGKILL"));
      const { signal, stderr } = await done;
      watcher.close();
      expect(stderr).not.toContain("error");
      if (signal === "SIGKILL") kills++;
    }
    expect(kills).toBeGreaterThan(4);
    expect(savedDepth(folder)).toBeGreaterThan(0);
    expect(await rmc([...saving, "--workers", "3"])).toMatchObject({ code: 1, stdout: whole.stdout });
  });
});

test("a second process is refused, and SIGTERM saves", async () => {
  const folder = scratch();
  const command = ["explore", "--preset", "paper", "--set", "crashes=6", "--checkpoint", folder];
  const first = start(command);
  await vi.waitFor(() => expect(fs.readdirSync(folder).join()).toContain("lock."), 60_000);
  expect(await rmc(command)).toMatchObject({ code: 2, stderr: expect.stringContaining(`process ${first.child.pid}`) });
  first.child.kill("SIGTERM");
  expect(await first.done).toMatchObject({ code: 3, stderr: expect.stringContaining("Run the same command") });
  expect(savedDepth(folder)).toBeGreaterThan(0);
  expect(fs.readdirSync(folder).join()).not.toContain("lock.");
});
