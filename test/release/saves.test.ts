// A save's identity rests on the packed layout, on how arguments are shown, and on which models count as built in.
import { cpSync } from "node:fs";
import { join } from "node:path";
import * as rmc from "rmc";
import { expect, test } from "vitest";
import { scratch } from "../support/files.ts";
import { counter } from "./fixtures/models/counter.mjs";
import { fixtures, stored } from "./stored.ts";

const faults = ["regate-on-recovery"];
const depot = join(fixtures, "models/depot.ts");

test.each([
  ["contract-exact", 5, rmc.contract, { faults }],
  ["contract-fingerprint", 5, "contract", { faults, store: "fingerprint" }],
  ["fork-intent", 1, "fork-intent", {}],
  ["depot-exact", 4, depot, {}],
  ["depot-fingerprint", 4, depot, { store: "fingerprint" }],
  ["counter", 2, counter(rmc), {}],
])("the search %s goes on from depth %i, to the report that the release gave", async (name, depth, model, options) => {
  const checkpoint = scratch();
  cpSync(join(fixtures, "saves", name), checkpoint, { recursive: true });
  await expect(rmc.check(model, { ...options, checkpoint, maxDepth: 0 })).rejects.toThrow(`saved at depth ${depth}`);
  const report = await rmc.check(model, { ...options, checkpoint });
  const json = JSON.stringify(report, (_, value) => (typeof value === "bigint" ? String(value) : value));
  const { properties, ...totals } = stored(`reports/${name}.json`);
  const essence = ({ id, verdict, trace }) => [id, verdict, trace?.steps.map(({ action, state }) => [action, state])];
  expect(JSON.parse(json)).toMatchObject(totals);
  expect(JSON.parse(json).properties.map(essence)).toEqual(properties.map(essence));
});
