import { expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { project } from "../../support/models.ts";

test("rmc replay checks a log, and exits 1 at the line that does not fit", async () => {
  const cwd = project({ "run.log": 'run\n{"action": "crash", "state": {"next": 1}}\n' });
  const sound = await rmc(["replay", "run.log"], { cwd });
  expect([sound.code, sound.stdout]).toEqual([1, expect.stringContaining("Line 2 does not fit the model")]);
  const faulty = await rmc(["replay", "run.log", "--fault", "replay-on-crash", "--json"], { cwd });
  expect([faulty.code, JSON.parse(faulty.stdout).verdict]).toEqual([0, "holds"]);
});
