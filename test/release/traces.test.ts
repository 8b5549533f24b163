import "rmc/vitest";
import { expect, test } from "vitest";
import { rmc } from "../support/cli.ts";
import { fixtures, stored } from "./stored.ts";

test.each([
  ["traces/stepped.json", [], "Violated: PC, EO."],
  ["traces/live.json", [], "Violated: LIVE."],
  ["traces/live.itf.json", [], "Violated: LIVE."],
  ["traces/inbox.json", ["models/inbox.mjs"], "Violated: one at a time."],
  ["traces/inbox.itf.json", ["models/inbox.mjs"], "Violated: one at a time."],
  ["traces/depot.itf.json", ["models/depot.ts"], "Violated: light."],
  ["reports/contract-exact.json", [], "Violated: RD, SC, LIVE."],
  ["reports/simulation.json", [], "Violated: PC, EO, CO."],
  ["reports/inbox.json", ["models/inbox.mjs"], "Violated: one at a time."],
  ["reports/depot-exact.json", ["models/depot.ts"], "Violated: light, closes."],
])("%s replays", async (file, model, verdict) => {
  const replayed = await rmc(["replay", file, ...model], { cwd: fixtures });
  expect(replayed).toMatchObject({ code: 1, stdout: expect.stringContaining(verdict), stderr: "" });
});

test.each([
  ["reports/counter.json", "Searched all 10 states"],
  ["reports/simulation.json", "Took 50 walks with seed 7"],
  ["reports/log.json", "Line 2 does not fit"],
  ["reports/implementation.json", "The implementation diverges"],
  ["workflows/crash.report.json", "EO:charge"],
])("the matchers judge %s", (file, description) => {
  expect(stored(file)).toViolate();
  expect(() => expect(stored(file)).toHold()).toThrow(description);
});
