import { createGuard, listEffects, listRuns, postgresStore, sqliteStore } from "rmc/guard";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { rowsSuite } from "../../unit/guard/rows.ts";
import { runsSuite } from "../../unit/guard/runs.ts";
import { refused, storeSuite, whenFree } from "../../unit/guard/suite.ts";
import { KINDS, packages, useDatabases } from "./support.ts";

const databases = useDatabases();

/** A connection of its own, with a store on it. */
function connect(where) {
  if (where.startsWith("postgres://")) {
    const pool = new packages.pg.Pool({ connectionString: where, idleTimeoutMillis: 500 }).on("error", () => {});
    const store = postgresStore(pool);
    return { store, sql: (text) => pool.query(text), close: () => Promise.all([store.close(), pool.end()]) };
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
  runsSuite(kind, async () => connectForTest(await databases.create(kind)).store);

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
  await refused(createGuard({ store }).run("r", work), "store-unavailable");
});

test("SQLite: a durable write leaves the connection's setting as it was", async () => {
  const { store, db } = connectForTest(databases.file());
  db.pragma("synchronous = 1");
  await createGuard({ store }).run("r", (run) => run.effect("pay", () => {}));
  expect(db.pragma("synchronous", { simple: true })).toBe(1);
});

test("SQLite: a connection that reads integers as BigInt changes nothing, and still does", async () => {
  const db = new packages.Database(databases.file()).defaultSafeIntegers();
  const store = sqliteStore(db);
  const guard = createGuard({ store });
  await guard.run("r", (run) => run.effect("pay", () => refused(guard.run("r", vi.fn()), "busy").then(() => {})));
  expect(await listRuns(store)).toMatchObject([{ status: "finished", age: expect.any(Number) }]);
  expect(db.prepare("SELECT 1").pluck().get()).toBe(1n);
});

test.each([
  ["3.9.2", false],
  ["3.51.2", false],
  ["3.51.3", true],
  ["3.51.10", true],
  ["3.100.0", true],
])("SQLite %s: free of the WAL-reset bug is %s", (version, isFixed) => {
  const db = new packages.Database(":memory:").function("sqlite_version", () => version);
  if (isFixed) expect(() => sqliteStore(db)).not.toThrow();
  else expect(() => sqliteStore(db)).toThrow(new RegExp(`SQLite ${version}.*npm install better-sqlite3@\\^12\\.8`));
});

describe("PostgreSQL", () => {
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
