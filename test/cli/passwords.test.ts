import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rmc } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

/** Both ends of a password, so that a leak of either shows. */
const LEAK = /7391|Zebra/;

test.each([
  ["sweep --redis redis://:7391%Zebra@127.0.0.1:1", "percent-encode"],
  ["worker --redis redis://127.0.0.1:7391?Zebra@127.0.0.1:1", "percent-encode"],
  ["conform reference --postgres postgres://127.0.0.1:7391/Zebra@127.0.0.1:1/db", "percent-encode"],
  ["sweep --reddis=redis://:7391Zebra@127.0.0.1:1", "unknown option '--reddis=redis://:***@127.0.0.1:1'"],
  ["redis://:7391Zebra@127.0.0.1:1", "unknown command"],
  ["sweep redis://:7391//Zebra@127.0.0.1:1", "There is no file"],
  ["conform postgres://app:7391Zebra@127.0.0.1:1/db", "error:"],
])("rmc %s shows no password", async (command, message) => {
  const { code, stderr } = await rmc(command.split(" "));
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).not.toMatch(LEAK);
});

test("a report leaves out a password that an adapter repeats", async () => {
  const adapter = join(scratch(), "adapter.mjs");
  writeFileSync(adapter, 'throw new Error("Cannot reach " + process.argv[2]);');
  const { stdout } = await rmc(["conform", adapter, "--json", "--", "postgres://app:7391Zebra@127.0.0.1:1/db"]);
  expect(stdout).toContain("Cannot reach postgres://app:***@127.0.0.1:1/db");
  expect(stdout).not.toMatch(LEAK);
});

test.each([
  "host=127.0.0.1 port=1 password=7391Zebra",
  "Host=127.0.0.1;Password=7391Zebra",
  "u:7391Zebra@127.0.0.1:1/db",
])("the setting RMC_GUARD_STORE=%s shows no password", async (store) => {
  const { code, stderr } = await rmc(["guard", "list"], { cwd: scratch(), env: { RMC_GUARD_STORE: store } });
  expect(code).toBe(2);
  expect(stderr).not.toMatch(LEAK);
});
