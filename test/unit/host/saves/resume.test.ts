import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check, checkSync, contract, model, t } from "../../../../src/entries/index.ts";
import { scratch } from "../../../support/files.ts";
import { savedDepth } from "../../../support/saves.ts";

const small = { params: { tasks: 5, gate: 3 }, faults: ["regate-on-recovery", "fork-ignored"] };
const contentsOf = (folder) => fs.readdirSync(folder).map((name) => [name, fs.readFileSync(join(folder, name), "hex")]);
async function savedAt(maxDepth) {
  const checkpoint = scratch();
  await check(contract, { ...small, checkpoint, maxDepth });
  return checkpoint;
}

describe.each(["exact", "fingerprint"])("with the %s store", (store) => {
  test("a search stopped at every level ends with the report of one that never stopped", async () => {
    const checkpoint = scratch();
    const whole = checkSync(contract, { ...small, store });
    for (let maxDepth = 0; maxDepth < whole.depth; maxDepth++) {
      const options = { ...small, store, maxDepth };
      expect(await check(contract, { ...options, checkpoint })).toEqual(checkSync(contract, options));
      expect(savedDepth(checkpoint)).toBe(maxDepth);
    }
    expect(await check(contract, { ...small, store, checkpoint })).toEqual(whole);
  });
});

const rewrite = (change) => (path) => fs.writeFileSync(path, change(fs.readFileSync(path, "latin1")), "latin1");

test.each([
  ["search.json", rewrite((text) => text.slice(0, 50)), /search.json is not valid JSON/],
  [
    "search.json",
    rewrite((text) => text.replace('"levels":[0,1,', '"levels":[0,2,')),
    /search.json fails its checksum/,
  ],
  ["search.json", rewrite((text) => text.replace('"version":2', '"version":3')), /has format 3/],
  ["6-states", rewrite((text) => `${text.slice(1)}x`), /6-states\S+ fails its checksum/],
  ["6-edges", rewrite((text) => text.slice(4)), /6-edges\S+ has \d+ bytes/],
  ["6-nodes", (path) => fs.rmSync(path), /6-nodes\S+ is missing/],
])("damage to %s is named, and nothing is changed", async (file, damage, message) => {
  const checkpoint = await savedAt(6);
  damage(
    join(
      checkpoint,
      fs.readdirSync(checkpoint).find((name) => name.startsWith(file)),
    ),
  );
  const before = contentsOf(checkpoint);
  await expect(check(contract, { ...small, checkpoint })).rejects.toThrow(message);
  expect(contentsOf(checkpoint)).toEqual(before);
});

test.each([
  [contract, { ...small, params: {} }, /other parameters/],
  [contract, { ...small, faults: [] }, /other faults/],
  [contract, { ...small, liveness: false }, /other properties/],
  [contract, { ...small, store: "fingerprint" }, /another store/],
  ["fork-intent", {}, /another model/],
])("a save for something else is refused (%#)", async (subject, options, message) => {
  await expect(check(subject, { ...options, checkpoint: await savedAt(3) })).rejects.toThrow(message);
});

test("a save from before the model was edited is refused", async () => {
  const checkpoint = scratch();
  const counter = (by) =>
    model({ state: { n: t.int(0, 9) }, init: { n: 0 } }).action("up", { run: (s) => (s.n = (s.n + by) % 10) });
  await check(counter(1), { checkpoint, maxDepth: 2 });
  await expect(check(counter(3), { checkpoint })).rejects.toThrow(/before the model was edited/);
});

test("so is one from before a constant changed, however deep it matters", async () => {
  const checkpoint = scratch();
  const avoiding = (bad) =>
    model({ state: { n: t.int(0, 200) }, init: { n: 0 } })
      .action("up", { when: (s) => s.n < 200, run: (s) => s.n++ })
      .invariant("avoids", (s) => s.n !== bad);
  await check(avoiding(999), { checkpoint, maxDepth: 100 });
  await expect(check(avoiding(50), { checkpoint })).rejects.toThrow(/before the model was edited/);
});

test.each([{ maxDepth: 2 }, { maxStates: 3 }])("a save that is already past %o is refused", async (limit) => {
  await expect(check(contract, { ...small, ...limit, checkpoint: await savedAt(4) })).rejects.toThrow(/past the limit/);
});
