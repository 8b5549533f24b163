import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { check, checkSync, contract } from "../../../../src/entries/index.ts";
import { scratch } from "../../../support/files.ts";

const options = { faults: ["regate-on-recovery"], store: "fingerprint" };
const contentsOf = (folder) => fs.readdirSync(folder).map((name) => [name, fs.readFileSync(join(folder, name), "hex")]);

test("the user's files stay as they are, however much their names look like ours", async () => {
  const checkpoint = scratch();
  const names = ["3-frontier.bin", "6-nodes.bin", "99-states.bin", "search.json.new", "lock.1.a.txt"];
  for (const name of names) fs.writeFileSync(join(checkpoint, name), "mine");
  for (const name of names) fs.utimesSync(join(checkpoint, name), 0, 0);
  const before = contentsOf(checkpoint);
  for (const maxDepth of [3, 6]) await check(contract, { ...options, checkpoint, maxDepth });
  expect(await check(contract, { ...options, checkpoint })).toEqual(checkSync(contract, options));
  expect(contentsOf(checkpoint)).toEqual(expect.arrayContaining(before));
});

test("pieces that a save no longer needs are removed, in either format", async () => {
  const checkpoint = scratch();
  fs.cpSync(new URL("../../../release/fixtures/saves/contract-fingerprint", import.meta.url), checkpoint, {
    recursive: true,
  });
  fs.writeFileSync(join(checkpoint, "6-edges.rmc-0123456789ab.bin"), "left by a kill");
  for (const maxDepth of [6, 7]) await check(contract, { ...options, checkpoint, maxDepth });
  const { pieces } = JSON.parse(fs.readFileSync(join(checkpoint, "search.json"), "utf8")).search;
  expect(fs.readdirSync(checkpoint).sort()).toEqual([...pieces.map(({ file }) => file), "search.json"].sort());
});

test.each([
  ["other JSON", (path) => fs.writeFileSync(path, '{"query": "shoes"}')],
  ["text", (path) => fs.writeFileSync(path, "shoes")],
  ["a folder", (path) => fs.mkdirSync(path)],
  ["a broken link", (path) => fs.symlinkSync("nowhere", path)],
])("a search.json that is %s is refused", async (_, make) => {
  const checkpoint = scratch();
  const path = join(checkpoint, "search.json");
  make(path);
  const { ino, mtimeMs } = fs.lstatSync(path);
  await expect(check(contract, { checkpoint, maxDepth: 2 })).rejects.toThrow("is not a saved search");
  expect(fs.readdirSync(checkpoint)).toEqual(["search.json"]);
  expect(fs.lstatSync(path)).toMatchObject({ ino, mtimeMs });
});

test.each([1, 4, 5])("a disk that is full at file %i of a save is an error, and the last save stands", async (nth) => {
  const checkpoint = scratch();
  await check(contract, { ...options, checkpoint, maxDepth: 3 });
  const before = contentsOf(checkpoint);
  let files = 0;
  const sync = vi.spyOn(fs, "fsyncSync").mockImplementation(() => {
    if (++files === nth) throw Object.assign(new Error("no space"), { code: "ENOSPC", syscall: "fsync" });
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    sync.mockRestore();
    syncBuiltinESMExports();
  });
  await expect(check(contract, { ...options, checkpoint, maxDepth: 6 })).rejects.toThrow("the disk is full");
  expect(contentsOf(checkpoint)).toEqual(before);
  expect(await check(contract, { ...options, checkpoint })).toEqual(checkSync(contract, options));
});
