// The PostgreSQL store, under settings that an application or its database may have.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { createGuard, listEffects, listRuns, postgresStore, pruneRuns } from "rmc/guard";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../../../bench/guard/packages.ts";
import { startPgBouncer, startPostgres } from "../../support/postgres.ts";
import { rowsSuite } from "../../unit/guard/rows.ts";
import { runsSuite } from "../../unit/guard/runs.ts";
import { refused, whenFree } from "../../unit/guard/support.ts";
import { packages, useDatabases } from "./support.ts";

// A store that is given a URL looks for its driver in the current project.
process.chdir(folder);

const { pg } = packages;
const databases = useDatabases();
const times = (count, make) => Promise.all(Array.from({ length: count }, (_item, index) => make(index)));

async function sql(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

async function databaseWith(...settings) {
  const url = await databases.create("postgres");
  for (const setting of settings) await sql(url, `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET ${setting}`);
  return url;
}

function poolOf(options) {
  const pool = new pg.Pool(options).on("error", () => {});
  onTestFinished(() => pool.ending || pool.end());
  return pool;
}

function storeOf(database, options) {
  const store = postgresStore(database, options);
  onTestFinished(() => store.close());
  return store;
}

const charge = (store, id, fire) => createGuard({ store }).run(id, (run) => run.effect("charge", fire));

/** Many runs that have nothing to do with each other, and many callers of one, from stores that start together. */
async function crowd(url) {
  const guards = await times(4, () => createGuard({ store: storeOf(url) }));
  const fire = vi.fn(() => "paid");
  const order = async (run) => {
    await run.effect("charge", fire);
    await run.commit("done");
  };
  await times(120, (index) => guards[index % 4].run(`order-${index}`, order));
  expect(fire).toHaveBeenCalledTimes(120);
  const once = (run) => run.effect("charge", fire);
  expect(new Set(await times(8, (index) => whenFree(() => guards[index % 4].run("one", once))))).toEqual(
    new Set(["paid"]),
  );
  expect(fire).toHaveBeenCalledTimes(121);
  const pruned = await times(3, () => pruneRuns(storeOf(url), { olderThan: 0 }));
  expect(pruned.flat()).toHaveLength(121);
}

describe("the application's pool", () => {
  test("effects go on while the application holds every connection", async () => {
    const pool = poolOf({ connectionString: await databaseWith(), max: 2 });
    const store = storeOf(pool);
    const paid = await times(12, async (index) => {
      const client = await pool.connect();
      await client.query("BEGIN");
      const receipt = await charge(store, `order-${index}`, () => index);
      await client.query("ROLLBACK");
      client.release();
      return receipt;
    });
    expect(await times(12, (index) => charge(store, `order-${index}`, () => "again"))).toEqual(paid);
  });

  test("its password and its connect listeners reach the store's connections", async () => {
    const url = new URL(await databaseWith());
    await sql(url.href, "CREATE SCHEMA tenant");
    const where = { host: url.hostname, port: url.port, user: "postgres", database: url.pathname.slice(1) };
    const pool = poolOf({ ...where, password: "hunter2" });
    const passwords = new Set();
    pool.on("connect", (client) => passwords.add(client.password) && client.query("SET search_path = tenant"));
    await charge(storeOf(pool), "order", () => 1);
    expect(await sql(url.href, "SELECT run FROM tenant.rmc_guard_runs")).toEqual([{ run: "order" }]);
    expect([pool.totalCount, ...passwords]).toEqual([0, "hunter2"]);
  });

  test("stores on one pool share their connections, which end with it", async () => {
    const url = await databaseWith();
    const pool = poolOf({ connectionString: url, application_name: "shop" });
    const connections = () =>
      sql(url, "SELECT FROM pg_stat_activity WHERE application_name = 'shop' AND datname = current_database()");
    for (let index = 0; index < 15; index++) await listEffects(postgresStore(pool));
    expect(await connections()).toHaveLength(1);
    await pool.query("SELECT");
    await pool.end();
    await expect.poll(connections, { timeout: 5000 }).toHaveLength(0);
  });

  test("a client, a pool's client and a look-alike are refused", async () => {
    const connectionString = await databaseWith();
    const pool = poolOf({ connectionString });
    const borrowed = await pool.connect();
    borrowed.release();
    for (const given of [new pg.Client(connectionString), borrowed, { query: borrowed.query, end() {} }]) {
      expect(() => postgresStore(given)).toThrow(/A Client will not do/);
    }
  });
});

test("with synchronous_commit off, an intent and a result both outlive a crash of the server", async () => {
  const server = await startPostgres({ synchronous_commit: "off", wal_writer_delay: "10s", fsync: "off" });
  onTestFinished(server.stop);
  const crash = () => server.down("SIGQUIT").then(server.up);
  const guard = createGuard({ store: storeOf(server.url), lease: 2000 });
  await guard.read("order");
  await sql(server.url, "CHECKPOINT");
  const seen = await guard.run("order", (run) =>
    run.effect("charge", () => crash().then(() => listEffects(storeOf(server.url)))),
  );
  expect(seen).toMatchObject([{ name: "charge" }]);
  await crash();
  expect(await whenFree(() => charge(storeOf(server.url), "order", () => "again"))).toEqual(seen);
  expect(await sql(server.url, "SHOW synchronous_commit")).toEqual([{ synchronous_commit: "off" }]);
});

describe("the search path", () => {
  const withPath = (url, path) => `${url}?options=${encodeURIComponent(`-csearch_path=${path}`)}`;

  test("each tenant has its own tables, though a later schema has some", async () => {
    const url = await databaseWith();
    await sql(url, `CREATE SCHEMA north; CREATE SCHEMA "South,""$1';--"; CREATE SCHEMA east`);
    await charge(storeOf(url), "order", () => "public");
    const tenants = [
      storeOf(withPath(url, "NORTH,public")),
      storeOf(withPath(url, `"South,""$1';--",public`)),
      storeOf(url, { schema: "east" }),
    ];
    expect(await times(3, (index) => charge(tenants[index], "order", () => index))).toEqual([0, 1, 2]);
    expect(await charge(storeOf(url, { schema: `South,"$1';--` }), "order", () => "again")).toBe(1);
  });

  test("a first schema that is missing is not passed over", async () => {
    const url = await databaseWith();
    await expect(listRuns(storeOf(withPath(url, "nroth,public")))).rejects.toThrow(/\(nroth,public\).*does not exist/);
    expect(await sql(url, "SELECT FROM pg_tables WHERE tablename LIKE 'rmc%'")).toEqual([]);
  });

  test("the role's own schema comes first by default", async () => {
    const url = await databaseWith();
    await sql(url, "CREATE SCHEMA postgres");
    await charge(storeOf(url), "order", () => 1);
    expect(await sql(url, "SELECT run FROM postgres.rmc_guard_runs")).toHaveLength(1);
  });
});

test.each(["repeatable read", "serializable"])("every run finishes at the isolation level %s", async (level) => {
  await crowd(await databaseWith(`default_transaction_isolation = '${level}'`));
});

test.each([
  ["type parsers", () => vi.spyOn(pg.types, "getTypeParser").mockReturnValue(() => "nonsense"), {}],
  ["a pool's own types", () => {}, { types: { getTypeParser: () => () => "nonsense" } }],
  ["binary results", () => {}, { binary: true }],
])("%s do not let a live lease be taken", async (_name, install, options) => {
  const store = storeOf(poolOf({ connectionString: await databaseWith(), ...options }));
  const spy = install();
  onTestFinished(() => spy?.mockRestore());
  const receipt = await charge(store, "order", async () => {
    const { code, retryAfter } = await charge(store, "order", () => "second").catch((error) => error);
    expect([code, retryAfter > 20_000 && retryAfter <= 30_000]).toEqual(["busy", true]);
    expect(await listRuns(store)).toMatchObject([{ run: "order", status: "running" }]);
    return "first 💸";
  });
  expect([receipt, await charge(store, "order", () => "again")]).toEqual(["first 💸", "first 💸"]);
});

test("a role that may only read and write rows can use tables that are there", async () => {
  const [url, role] = [await databaseWith(), `app_${randomUUID().slice(0, 8)}`];
  await listRuns(storeOf(url));
  await sql(
    url,
    `DROP INDEX rmc_guard_runs_unfinished; CREATE ROLE ${role} LOGIN;
     GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO ${role}`,
  );
  const store = storeOf(url.replace("postgres@", `${role}@`));
  await charge(store, "order", () => 1);
  expect(await listRuns(store)).toMatchObject([{ run: "order" }]);
});

test("a connection that is cut under a statement is an error, and the next call has a new one", async () => {
  const url = await databaseWith();
  const store = storeOf(url);
  await charge(store, "order", () => 1);

  const client = await poolOf({ connectionString: url }).connect();
  await client.query("BEGIN; LOCK rmc_guard_runs");
  const call = refused(charge(store, "order", vi.fn()), "store-unavailable");
  const cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
  while ((await sql(url, cut)).length === 0) await sleep(20);
  await call;
  client.release(true);
  expect(await charge(store, "order", () => "again")).toBe(1);
});

describe("behind PgBouncer in transaction mode", () => {
  let pooler: Awaited<ReturnType<typeof startPgBouncer>>;
  let shared: string;
  beforeAll(async () => {
    pooler = await startPgBouncer(databases.server.url);
    shared = pooler.through(await databaseWith());
  });
  afterAll(() => pooler?.stop());

  rowsSuite("pgbouncer", async () => storeOf(shared));
  runsSuite("pgbouncer", async () => storeOf(pooler.through(await databaseWith())));

  test("every run finishes, and no setting stays on a server connection", async () => {
    const url = pooler.through(await databaseWith("default_transaction_isolation = 'serializable'"));
    await crowd(url);
    await listRuns(storeOf(url), { stuck: true });
    const changed = await times(6, () => sql(url, "SELECT name FROM pg_settings WHERE source = 'session'"));
    expect(changed.flat().filter(({ name }) => !/^(client_encoding|application_name|transaction_)/.test(name))).toEqual(
      [],
    );
  });
});

test.each([
  (at) => `postgres://app:s3cr3t@${at}/missing`,
  (at) => `postgres://app%3As3cr3t@${at}/postgres`,
  (at) => `postgres://postgres@${at}/postgres&password=s3cr3t`,
  (at) => `postgres://postgres@${at}/postgres password=s3cr3t`,
  (at) => `postgres://${at}/postgres?user=app;password=s3cr3t`,
  (at) => `postgres://postgres@${at}/postgres?options=s3cr3t`,
  (at) => `postgres://postgres@${at}/postgres?sslcert=/missing;password=s3cr3t`,
  (at) => `postgres://app:1/s3cr3t@${at}/postgres`,
  (at) => `postgres://app:x@s3cr3t#y@${at}/postgres`,
  (at) => `postgres://app:x@s3cr3t?y@${at}/postgres`,
  (at) => `postgres://app:s3cr3t%e0@${at}/postgres`,
  (at) => `postgres:/app:s3cr3t@${at}/postgres`,
  (at) => `"postgres://app:s3cr3t@${at}/postgres"`,
  () => "postgres://app:s3cr3t/postgres",
  () => "host=127.0.0.1 password=s3cr3t",
])("no part of an error has the password in %s", async (urlAt) => {
  const url = urlAt(new URL(databases.server.url).host);
  for (const open of [() => storeOf(url), () => storeOf(poolOf({ connectionString: url }))]) {
    const error = await (async () => listRuns(open()))().catch((thrown) => thrown);
    expect(error.message).toMatch(/not a PostgreSQL URL|cannot connect to PostgreSQL/);
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain("s3cr3t");
  }
});

test("an effect reads its own entries, and not all of its run's, where most runs are small", async () => {
  const url = await databaseWith();
  const store = storeOf(url);
  await listRuns(store);
  await sql(
    url,
    `INSERT INTO rmc_guard_runs SELECT n, '1', '{}', false FROM generate_series(1, 5000) n;
     INSERT INTO rmc_guard_entries SELECT run, key, '' FROM rmc_guard_runs, generate_series(1, 3) key;
     ANALYZE`,
  );
  const count = 300;
  await createGuard({ store }).run("payroll", async (run) => {
    for (let index = 0; index < count; index++) await run.effect(`pay ${index}`, () => index);
  });
  await store.close();
  // A server process reports its counts when it ends.
  const read = await vi.waitFor(async () => {
    const [counts] = await sql(
      url,
      `SELECT n_tup_ins::int AS inserted, idx_tup_read::int AS read
       FROM pg_stat_user_tables JOIN pg_stat_user_indexes USING (relid) WHERE indexrelname = 'rmc_guard_entries_pkey'`,
    );
    expect(counts.inserted).toBeGreaterThanOrEqual(15_000 + 2 * count);
    return counts.read;
  }, 20_000);
  expect(read).toBeLessThan(20 * count);
});
