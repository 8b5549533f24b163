import { existsSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../bench/guard/packages.ts";
import { createGuard, listEffects, postgresStore, sqliteStore } from "../../../src/guard/index.ts";
import { rowsSuite } from "../../guard/rows.ts";
import { refused, storeSuite, whenFree } from "../../guard/suite.ts";
import { rmc } from "../../support/cli.ts";
import { skipPostgres } from "../../support/postgres.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();

/** A connection of its own, with a store on it. */
function connect(where) {
  if (where.startsWith("postgres://")) {
    const pool = new packages.pg.Pool({ connectionString: where, idleTimeoutMillis: 500 }).on("error", () => {});
    return { store: postgresStore(pool), sql: (text) => pool.query(text), close: () => pool.end() };
  }
  const db = new packages.Database(where);
  return { store: sqliteStore(db), db, sql: (text) => db.exec(text), close: () => db.close() };
}

function connectForTest(where) {
  const connection = connect(where);
  onTestFinished(() => void connection.close());
  return connection;
}

describe.each(KINDS)("%s", (kind) => {
  let where: string;
  const connections = [];
  beforeAll(async () => {
    where = await databases.create(kind);
  });
  afterAll(() => Promise.all(connections.map(({ close }) => close())));

  const open = async () => {
    connections.push(connect(where));
    return connections.at(-1).store;
  };
  rowsSuite(kind, open);
  storeSuite(kind, open);

  test("many connections can make the tables at once", async () => {
    const fresh = await databases.create(kind);
    const lists = await Promise.all(Array.from({ length: 8 }, () => listEffects(connectForTest(fresh).store)));
    expect(lists.flat()).toEqual([]);
  });

  test("tables of a later version are refused", async () => {
    const fresh = await databases.create(kind);
    const { store, sql } = connectForTest(fresh);
    await listEffects(store);
    await sql("UPDATE rmc_guard_version SET version = 2");
    await expect(listEffects(connectForTest(fresh).store)).rejects.toThrow(/at version 2.*Upgrade rmc/);
  });

  test("an operator lists and resolves an effect from the command line", async () => {
    const fresh = await databases.create(kind);
    const cli = (...args) => rmc(["guard", ...args], { cwd: folder, env: { RMC_GUARD_STORE: fresh } });
    expect(await cli("list")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/Cannot open|no rmc_guard tables/),
    });
    expect(existsSync(fresh)).toBe(false);

    const guard = createGuard({ store: connectForTest(fresh).store });
    const fire = vi.fn().mockRejectedValue(new Error("timed out"));
    const run = () => guard.run("order\x1b[31m", (claimed) => claimed.effect("pay", fire));
    const { key } = await run().catch((error) => error);
    expect((await cli("list")).stdout).toMatch(new RegExp(`in-doubt +${key} +order\\\\u001b\\[31m +pay +1 `));
    expect(JSON.parse((await cli("list", "--json")).stdout)).toMatchObject({
      schema: 1,
      effects: [{ key, name: "pay" }],
    });
    expect((await cli("list", "--run", "other")).stdout).toBe("No effect is open.\n");

    expect(await cli("resolve", key, "--happened", "--result", '{"id":"ch_1"}')).toMatchObject({ code: 0, stderr: "" });
    expect(await cli("resolve", key, "--did-not-happen")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/No open effect/),
    });
    expect(await run()).toEqual({ id: "ch_1" });
    expect(fire).toHaveBeenCalledOnce();
  });
});

test("SQLite: an intent is not written inside someone else's transaction", async () => {
  const { store, db } = connectForTest(databases.file());
  const work = async (run) => {
    db.exec("BEGIN");
    await refused(
      run.effect("pay", () => expect.unreachable()),
      "store-unavailable",
    );
    db.exec("ROLLBACK");
  };
  await createGuard({ store }).run("r", work);
});

test("SQLite: a durable write leaves the connection's setting as it was", async () => {
  const { store, db } = connectForTest(databases.file());
  db.pragma("synchronous = 1");
  await createGuard({ store }).run("r", (run) => run.effect("pay", () => {}));
  expect(db.pragma("synchronous", { simple: true })).toBe(1);
});

describe.skipIf(skipPostgres)("PostgreSQL", () => {
  test("a lease ignores this host's clock", async () => {
    const guard = createGuard({ store: connectForTest(await databases.create("postgres")).store });
    await guard.run("r", async () => {
      const skewed = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 86_400_000);
      await refused(guard.run("r", vi.fn()), "busy").finally(() => skewed.mockRestore());
    });
  });

  test("with the server down no effect runs, and the run goes on once it is back", async () => {
    const guard = createGuard({ store: connectForTest(await databases.create("postgres")).store, lease: 500 });
    const fire = vi.fn();
    const pay = (run) => run.effect("pay", fire);
    await refused(
      guard.run("r", async (run) => pay(run, await databases.server.down())),
      "store-unavailable",
    );
    await refused(guard.run("r", pay), "store-unavailable");
    expect(fire).not.toHaveBeenCalled();
    await databases.server.up();
    await whenFree(() => guard.run("r", pay));
    expect(fire).toHaveBeenCalledOnce();
  });
});
