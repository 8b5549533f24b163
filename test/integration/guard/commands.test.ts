import { existsSync } from "node:fs";
import { createGuard, postgresStore, sqliteStore } from "rmc/guard";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../bench/guard/packages.ts";
import { rmc } from "../../support/cli.ts";
import { populate } from "../../unit/guard/runs.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();

const commandOn =
  (where) =>
  (...args) =>
    rmc(["guard", ...args], { cwd: folder, env: { RMC_GUARD_STORE: where } });

function storeAt(where) {
  const store = where.startsWith("postgres://")
    ? postgresStore(new packages.pg.Pool({ connectionString: where }).on("error", () => {}))
    : sqliteStore(new packages.Database(where));
  onTestFinished(() => store.close());
  return store;
}

describe.each(KINDS)("%s", (kind) => {
  test("an operator lists and resolves an effect from the command line", async () => {
    const fresh = await databases.create(kind);
    const cli = commandOn(fresh);
    expect(await cli("list")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/Cannot open|no rmc_guard tables/),
    });
    expect(existsSync(fresh)).toBe(false);

    const guard = createGuard({ store: storeAt(fresh) });
    const fire = vi.fn().mockRejectedValue(new Error("timed out"));
    const run = () => guard.run("order\x1b[31m", (claimed) => claimed.effect("pay", fire));
    const { key } = await run().catch((error) => error);
    expect((await cli("list")).stdout).toMatch(new RegExp(`in-doubt +${key} +order\\\\u001b\\[31m +pay +1 `));
    expect(JSON.parse((await cli("list", "--json")).stdout)).toMatchObject({
      schema: 1,
      effects: [{ key, name: "pay" }],
    });
    expect((await cli("list", "--run", "other")).stdout).toBe("No effect is open.\n");

    expect(await cli("resolve", key, "--happened", "--result", '{"id":98765432109876543210}')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Quote it: "98765432109876543210"'),
    });
    expect(await cli("resolve", key, "--happened", "--result", '{"id":"ch_1"}')).toMatchObject({ code: 0, stderr: "" });
    expect(await cli("resolve", key, "--did-not-happen")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/No open effect/),
    });
    expect(await run()).toEqual({ id: "ch_1" });
    expect(fire).toHaveBeenCalledOnce();
  });

  test("an operator lists runs and prunes the finished ones", async () => {
    const where = await databases.create(kind);
    const [store, cli] = [storeAt(where), commandOn(where)];
    const end = await populate(store);
    const [guard, id] = [createGuard({ store }), "a\nb\x1b[2J"];
    const reply = { question: await guard.run(id, (run) => run.ask(1)), answer: "\u202e\x9b".repeat(40) };
    await guard.resume(id, reply, vi.fn().mockRejectedValue("down")).catch(() => {});

    const { stdout } = await cli("runs", "--stuck");
    expect(stdout).toMatch(/^STATUS +RUN +AGE +OWNER +ANSWER\nin-doubt +timed-out +\d+s +- +-\n/);
    expect(stdout).toMatch(/^recoverable +died +\d+s +[\da-f]{8} +"yes"$/m);
    expect(stdout).toMatch(/^recoverable +a\\u000ab\\u001b\[2J .*"\\u202e\\u009b.*…$/m);
    expect(stdout).toMatch(/4 runs can be recovered.*\n1 run in doubt/);
    expect(stdout).not.toMatch(/paid|parked|working|127\.0\.0\.1/);
    expect((await cli("runs", "--limit", "7")).stdout).toMatch(/^finished +paid .*\n\nThese are the first 7\./m);

    expect(await cli("prune")).toMatchObject({ code: 2, stderr: expect.stringContaining("--older-than") });
    expect((await cli("prune", "--older-than", "0s", "--dry-run")).stdout).toMatch(/^Would prune 1 run /);
    const json = async (...args) => JSON.parse((await cli(...args, "--json")).stdout);
    expect(await json("prune", "--older-than", "1ms")).toEqual({ schema: 1, dryRun: false, runs: ["paid"] });
    expect(await json("runs", "--run", "paid")).toMatchObject({ schema: 1, runs: [{ status: "pruned" }] });
    await end();
  });
});

test.each([
  "postgre://app:s3cr3t@127.0.0.1/shop",
  "postgres:/app:s3cr3t@127.0.0.1/shop",
  "postgres://app:1/s3cr3t@127.0.0.1/shop",
  "app:s3cr3t@127.0.0.1",
  "postgres//app:s3cr3t",
  "host=127.0.0.1 password=s3cr3t",
])("--store %s is an error that does not show the password", async (where) => {
  const { code, stdout, stderr } = await commandOn(where)("runs");
  expect([code, stdout + stderr]).toEqual([2, expect.not.stringContaining("s3cr3t")]);
});
