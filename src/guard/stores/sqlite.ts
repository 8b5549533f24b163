import { setTimeout as sleep } from "node:timers/promises";
import { badUsage, GuardError, unsupported } from "../errors.ts";
import type { Replacement, Row, RowChange, RowReading, Store } from "../store.ts";
import {
  checkStoreOptions,
  checkVersion,
  endOf,
  lazily,
  loadDriver,
  noTables,
  type SqlStoreOptions,
  TABLES_VERSION,
  UNFINISHED_IN_FORMAT_1,
} from "./driver.ts";
import { discreetly } from "./secrets.ts";

/** The part of a better-sqlite3 `Database` that the store uses. */
export interface SqliteDatabase {
  readonly inTransaction: boolean;
  prepare(sql: string): unknown;
  exec(sql: string): unknown;
  close(): unknown;
}

interface Statement {
  get(...values: unknown[]): unknown;
  all(...values: unknown[]): unknown[];
  run(...values: unknown[]): { changes: number };
}

const TABLES = `
  CREATE TABLE rmc_guard_version (version INTEGER NOT NULL);
  INSERT INTO rmc_guard_version VALUES (${TABLES_VERSION});
  CREATE TABLE rmc_guard_runs (
    run TEXT PRIMARY KEY, revision TEXT NOT NULL, record TEXT NOT NULL, has_open INTEGER NOT NULL
  ) WITHOUT ROWID;
  CREATE INDEX rmc_guard_runs_open ON rmc_guard_runs (run) WHERE has_open;
  CREATE TABLE rmc_guard_entries (run TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (run, key));`;

const INDEX = `CREATE INDEX IF NOT EXISTS rmc_guard_runs_unfinished ON rmc_guard_runs (run)
               WHERE ${UNFINISHED_IN_FORMAT_1}`;

const NOW = "round(unixepoch('subsec') * 1000)";
const ROWS = `SELECT ${NOW} AS now, run, revision, record FROM rmc_guard_runs`;

const SQL = {
  read: `SELECT ${NOW} AS now, revision, record FROM (SELECT 1) LEFT JOIN rmc_guard_runs ON run = ?`,
  readEntry: "SELECT key, value FROM rmc_guard_entries WHERE run = ? AND key = ?",
  readRange: "SELECT key, value FROM rmc_guard_entries WHERE run = ? AND key >= ? AND key < ?",
  insert: "INSERT INTO rmc_guard_runs (revision, record, has_open, run) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
  update: "UPDATE rmc_guard_runs SET revision = ?, record = ?, has_open = ? WHERE run = ? AND revision = ?",
  putEntry: "INSERT OR REPLACE INTO rmc_guard_entries VALUES (?, ?, ?)",
  removeEntry: "DELETE FROM rmc_guard_entries WHERE run = ? AND key = ?",
  remove: "DELETE FROM rmc_guard_runs WHERE run = ? AND revision = ?",
  removeEntries: "DELETE FROM rmc_guard_entries WHERE run = ?",
  unsettled: `${ROWS} WHERE has_open UNION ALL ${ROWS} WHERE ${UNFINISHED_IN_FORMAT_1} AND NOT has_open`,
  page: `${ROWS} WHERE substr(record, 1, ?) = ? AND run > ? ORDER BY run LIMIT ?`,
};

type Statements = Record<keyof typeof SQL, Statement>;

/** SQLite's `synchronous` levels: at the first a power cut cannot damage the file, and at the second a commit waits. */
const [NORMAL, FULL] = [1, 2];

/**
 * A store in an SQLite file, for the processes of one host. Give it a path, or a better-sqlite3 `Database` such as a
 * checkpointer's own. It puts the file in WAL mode.
 */
export function sqliteStore(
  database: string | SqliteDatabase,
  options: SqlStoreOptions = {},
  ...stray: never[]
): Store {
  checkStoreOptions("sqliteStore", options, ["create"], stray);
  const { create = true } = options;
  const db = typeof database === "string" ? open(database, create) : checked(database);
  const ready = lazily(() => setUp(db, create));
  const writing = async <T>(work: (sql: Statements) => T): Promise<T> => {
    const sql = await ready();
    checkNoTransaction(db);
    return work(sql);
  };
  return {
    async read(run, keys, prefix) {
      const sql = await ready();
      const work = (): RowReading => read(sql, run, keys, prefix);
      const isOneStatement = keys.length === 0 && prefix === undefined;
      return db.inTransaction || isOneStatement ? work() : atomically(db, work, "DEFERRED");
    },
    write: (change) =>
      writing((sql) => {
        const work = (): boolean => apply(sql, change);
        const whole = change.entries.length > 0 ? () => atomically(db, work) : work;
        return change.durable ? durably(db, whole) : whole();
      }),
    remove: (run, revision) => writing((sql) => durably(db, () => atomically(db, () => remove(sql, run, revision)))),
    unsettled: async () => (await ready()).unsettled.all() as Row[],
    page: async (prefix, after, limit) => (await ready()).page.all(prefix.length, prefix, after, limit) as Row[],
    clear: (rows) =>
      writing((sql) => atomically(db, () => rows.filter((row) => clear(sql, row)).map(({ run }) => run))),
    async close() {
      if (db !== database) db.close();
    },
  };
}

function open(path: string, create: boolean): SqliteDatabase {
  // To SQLite an empty path means a private, temporary database, which would guard nothing.
  if (path.trim() === "") throw badUsage("sqliteStore was given an empty path.");
  const Database = loadDriver<new (path: string, options?: object) => SqliteDatabase>("better-sqlite3");
  // A faulty SQLite must not touch the file, even to close it.
  checked(new Database(":memory:")).close();
  try {
    return new Database(path, { fileMustExist: !create });
  } catch (cause) {
    const name = discreetly(path, "the SQLite file, whose name is not shown as it looks like a URL with a password");
    throw new GuardError("store-unavailable", `Cannot open ${name}: ${(cause as Error).message}`, { cause });
  }
}

/** Refuses an SQLite with the WAL-reset bug: https://sqlite.org/wal.html#walresetbug */
function checked(db: SqliteDatabase): SqliteDatabase {
  if (typeof db?.prepare !== "function" || typeof db.inTransaction !== "boolean") {
    throw badUsage("sqliteStore needs the path of a file, or a better-sqlite3 Database.");
  }
  const version = String(one(db, "SELECT sqlite_version()"));
  if (version.localeCompare("3.51.3", "en", { numeric: true }) >= 0) return db;
  throw unsupported(
    `This better-sqlite3 has SQLite ${version}, which can corrupt a file that several connections write. SQLite ` +
      "3.51.3 fixed that. Install better-sqlite3 12.8.0 or later: npm install better-sqlite3@^12.8.0",
  );
}

function checkNoTransaction(db: SqliteDatabase): void {
  if (db.inTransaction) throw new Error("its connection is inside a transaction, which could yet be rolled back");
}

async function setUp(db: SqliteDatabase, create: boolean): Promise<Statements> {
  const exists = (): boolean => one(db, "SELECT 1 FROM sqlite_schema WHERE name = 'rmc_guard_version'") !== undefined;
  if (create) await useWal(db);
  if (!exists()) {
    if (!create) throw noTables();
    checkNoTransaction(db);
    atomically(db, () => exists() || db.exec(TABLES));
  }
  checkVersion(one(db, "SELECT version FROM rmc_guard_version"));
  if (create) db.exec(INDEX);
  return Object.fromEntries(Object.entries(SQL).map(([name, sql]) => [name, db.prepare(sql)])) as Statements;
}

/** When several processes switch a new file to WAL at once, SQLite fails some of them without waiting. */
async function useWal(db: SqliteDatabase): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      db.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if ((error as { code?: string }).code !== "SQLITE_BUSY" || tries === 10) throw error;
      await sleep(tries * 20 * Math.random());
    }
  }
}

function read(sql: Statements, run: string, keys: readonly string[], prefix: string | undefined): RowReading {
  const named = keys.flatMap((key) => sql.readEntry.get(run, key) ?? []);
  const ranged = prefix === undefined ? [] : sql.readRange.all(run, prefix, endOf(prefix));
  const entries = ([...named, ...ranged] as { key: string; value: string }[]).map(({ key, value }) => [key, value]);
  return { ...(sql.read.get(run) as RowReading), entries: new Map(entries as [string, string][]) };
}

function apply(sql: Statements, { run, expected, revision, record, isUnsettled, entries }: RowChange): boolean {
  const row = [revision, record, Number(isUnsettled), run];
  const { changes } = expected === null ? sql.insert.run(...row) : sql.update.run(...row, expected);
  if (changes === 0) return false;
  for (const [key, value] of entries) {
    if (value === null) sql.removeEntry.run(run, key);
    else sql.putEntry.run(run, key, value);
  }
  return true;
}

function remove(sql: Statements, run: string, revision: string): boolean {
  const isRemoved = sql.remove.run(run, revision).changes === 1;
  if (isRemoved) sql.removeEntries.run(run);
  return isRemoved;
}

function clear(sql: Statements, { run, expected, revision, record }: Replacement): boolean {
  const isReplaced = sql.update.run(revision, record, 0, run, expected).changes === 1;
  if (isReplaced) sql.removeEntries.run(run);
  return isReplaced;
}

function atomically<T>(db: SqliteDatabase, work: () => T, lock: "IMMEDIATE" | "DEFERRED" = "IMMEDIATE"): T {
  db.exec(`BEGIN ${lock}`);
  try {
    const result = work();
    db.exec("COMMIT");
    return result;
  } finally {
    if (db.inTransaction) db.exec("ROLLBACK");
  }
}

/** In WAL mode better-sqlite3 does not wait for the disk, so a power cut could otherwise undo a recorded intent. */
function durably<T>(db: SqliteDatabase, work: () => T): T {
  const level = Number(one(db, "PRAGMA synchronous"));
  db.exec(`PRAGMA synchronous = ${Math.max(level, FULL)}`);
  try {
    return work();
  } finally {
    db.exec(`PRAGMA synchronous = ${Math.max(level, NORMAL)}`);
  }
}

/** The first column of the first row. */
function one(db: SqliteDatabase, sql: string): unknown {
  const row = (db.prepare(sql) as Statement).get();
  return row === undefined ? undefined : Object.values(row as object)[0];
}
