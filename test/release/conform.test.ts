import { join } from "node:path";
import { verify } from "rmc";
import { expect, test } from "vitest";
import { rmc } from "../support/cli.ts";
import { fixtures, stored } from "./stored.ts";

test.each([
  [["--fault", "fork-ignored"], 0],
  [[], 1],
])("with %j, a comparison with the baseline exits %i", async (flags, code) => {
  const args = ["conform", "reference", "--probe", "fork", "--baseline", "conform/baseline.json", ...flags];
  expect(await rmc(args, { cwd: fixtures })).toMatchObject({ code });
});

test("a profile gives its settings", async () => {
  const runtime = join(fixtures, "conform/profile.json");
  const { workflow } = await verify({ steps: [{ id: "charge", effect: "keyed" }] }, { runtime });
  expect(workflow.runtime).toMatchObject(stored("conform/profile.json").runtime);
});
