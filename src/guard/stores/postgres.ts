import { GuardError } from "../errors.ts";
import { type Reading, STORE_VERSION, type Store } from "../store.ts";
import { checkVersion, lazily, loadDriver, noTables, type SqlStoreOptions } from "./driver.ts";

/** The part of a node-postgres `Pool` that the store uses. */
export interface PostgresPool {
  query(query: { name?: string; text: string; values?: unknown[] }): Promise<{ rows: unknown[] }>;
  end(): Promise<void>;
}

/** One query, and so one transaction. The lock makes processes that start together take turns. */
const TABLES = `
  SELECT pg_advisory_xact_lock(hashtext('rmc_guard_version'));
  CREATE TABLE IF NOT EXISTS rmc_guard_version (version integer PRIMARY KEY);
  INSERT INTO rmc_guard_version SELECT ${STORE_VERSION} WHERE NOT EXISTS (SELECT FROM rmc_guard_version);
  CREATE TABLE IF NOT EXISTS rmc_guard_runs (
    run text PRIMARY KEY, revision text NOT NULL, record text NOT NULL, has_open boolean NOT NULL
  );
  CREATE INDEX IF NOT EXISTS rmc_guard_runs_open ON rmc_guard_runs (run) WHERE has_open;
  CREATE TABLE IF NOT EXISTS rmc_guard_entries (
    run text NOT NULL REFERENCES rmc_guard_runs ON DELETE CASCADE, key text NOT NULL, value text NOT NULL,
    PRIMARY KEY (run, key)
  )`;

const NOW = "round(extract(epoch FROM clock_timestamp()) * 1000)::float8";

/** Unless $5 asks for a durable write, this one transaction commits without waiting for the disk. */
const RETURNING = "RETURNING run, CASE WHEN NOT $5 THEN set_config('synchronous_commit', 'off', true) END";
const INSERT = `INSERT INTO rmc_guard_runs VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING ${RETURNING}`;
const UPDATE = `UPDATE rmc_guard_runs SET revision = $2, record = $3, has_open = $4
                WHERE run = $1 AND revision = $6 ${RETURNING}`;

const withEntry = (write: string, key: string, value: string): string =>
  `WITH written AS (${write}) INSERT INTO rmc_guard_entries SELECT run, ${key}, ${value} FROM written
   ON CONFLICT (run, key) DO UPDATE SET value = excluded.value RETURNING run`;

/** Each operation is one statement, so a frozen client never holds a lock that would keep a successor out. */
const SQL = {
  read: `SELECT ${NOW} AS now, revision, record,
           (SELECT value FROM rmc_guard_entries WHERE run = $1 AND key = $2) AS entry
         FROM (SELECT) one LEFT JOIN rmc_guard_runs ON run = $1`,
  insert: INSERT,
  update: UPDATE,
  insertWithEntry: withEntry(INSERT, "$6", "$7"),
  updateWithEntry: withEntry(UPDATE, "$7", "$8"),
  remove: "DELETE FROM rmc_guard_runs WHERE run = $1 AND revision = $2 RETURNING run",
  unsettled: `SELECT run, record, ${NOW} AS now FROM rmc_guard_runs WHERE has_open`,
};

const TIMEOUT = 10_000;

/**
 * A store in PostgreSQL, for several hosts. Give it a connection URL, or a node-postgres `Pool` such as a
 * checkpointer's own. Its tables go in the first schema of the connection's `search_path`.
 */
export function postgresStore(database: string | PostgresPool, { create = true }: SqlStoreOptions = {}): Store {
  const pool = typeof database === "string" ? connect(database) : database;
  if (typeof pool?.query !== "function") {
    throw new GuardError("bad-usage", "postgresStore needs a connection URL, or a node-postgres Pool.");
  }
  const ready = lazily(() => setUp(pool, create));
  const query = async (name: keyof typeof SQL, values: unknown[]): Promise<unknown[]> => {
    await ready();
    return (await pool.query({ name: `rmc_guard_${name}`, text: SQL[name], values })).rows;
  };
  return {
    async read(run, entry) {
      return (await query("read", [run, entry]))[0] as Reading;
    },
    async write({ run, expected, revision, record, hasOpen, entry, durable }) {
      const values = [run, revision, record, hasOpen, durable, ...(expected === null ? [] : [expected])];
      const name = expected === null ? "insert" : "update";
      return (await query(entry ? `${name}WithEntry` : name, [...values, ...(entry ?? [])])).length === 1;
    },
    async remove(run, revision) {
      return (await query("remove", [run, revision])).length === 1;
    },
    async unsettled() {
      return (await query("unsettled", [])) as { run: string; record: string; now: number }[];
    },
    async close() {
      if (pool !== database) await pool.end();
    },
  };
}

function connect(connectionString: string): PostgresPool {
  // Given an empty URL, the driver would pick a database from the environment.
  if (connectionString.trim() === "") throw new GuardError("bad-usage", "postgresStore was given an empty URL.");
  type Pool = PostgresPool & { on(event: "error", listener: () => void): unknown };
  const { Pool } = loadDriver<{ Pool: new (options: object) => Pool }>("pg");
  const timeouts = { connectionTimeoutMillis: TIMEOUT, query_timeout: TIMEOUT };
  const pool = new Pool({ connectionString, allowExitOnIdle: true, ...timeouts });
  // The pool drops an idle connection that breaks, and the next query reports an outage. Unheard, it would crash.
  pool.on("error", () => {});
  return pool;
}

async function setUp(pool: PostgresPool, create: boolean): Promise<void> {
  const value = async (text: string): Promise<unknown> => Object.values((await pool.query({ text })).rows[0] ?? {})[0];
  if (!(await value("SELECT to_regclass('rmc_guard_version') IS NOT NULL"))) {
    if (!create) throw noTables();
    await pool.query({ text: TABLES });
  }
  checkVersion(await value("SELECT version FROM rmc_guard_version"));
}
