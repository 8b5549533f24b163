import { describe, expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { scratch } from "../../support/files.ts";

describe("rmc guard", () => {
  test.each([
    [["list"], /--store/],
    [["list", "--store", "x.db"], /npm install better-sqlite3/],
    [["resolve", "k", "--store", "x.db"], /--happened or --did-not-happen/],
    [["resolve", "k", "--store", "x.db", "--happened", "--did-not-happen"], /cannot be used with/],
    [["resolve", "k", "--store", "x.db", "--happened", "--result", "{"], /--result needs JSON/],
  ])("%j is a clear error", async (args, message) => {
    const { code, stderr } = await rmc(["guard", ...args], { cwd: scratch(), env: { RMC_GUARD_STORE: undefined } });
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});
