import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { bin } from "../../support/cli.ts";
import { scratch } from "../../support/files.ts";

test.skipIf(process.platform === "win32")("a piece that a size limit cuts short is an error, and is removed", () => {
  const folder = scratch();
  const command = [process.execPath, bin, "explore", "--preset", "paper", "--max-depth", "9", "--checkpoint", folder];
  const { status, stderr } = spawnSync("sh", ["-c", 'ulimit -f 4; exec "$@"', "sh", ...command], { encoding: "utf8" });
  expect([status, stderr]).toEqual([2, expect.stringContaining("Could not save the search")]);
  expect(fs.readdirSync(folder)).toEqual([]);
});
