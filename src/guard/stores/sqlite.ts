import { setTimeout as sleep } from "node:timers/promises";
import { GuardError } from "../errors.ts";
import { type Change, type Reading, STORE_VERSION, type Store } from "../store.ts";
import { checkVersion, lazily, loadDriver, noTables, type SqlStoreOptions } from "./driver.ts";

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
  INSERT INTO rmc_guard_version VALUES (${STORE_VERSION});
  CREATE TABLE rmc_guard_runs (
    run TEXT PRIMARY KEY, revision TEXT NOT NULL, record TEXT NOT NULL, has_open INTEGER NOT NULL
  ) WITHOUT ROWID;
  CREATE INDEX rmc_guard_runs_open ON rmc_guard_runs (run) WHERE has_open;
  CREATE TABLE rmc_guard_entries (run TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (run, key));`;

const NOW = "round(unixepoch('subsec') * 1000)";

const SQL = {
  read: `SELECT ${NOW} AS now, revision, record,
           (SELECT value FROM rmc_guard_entries WHERE run = r.run AND key = ?) AS entry
         FROM (SELECT 1) LEFT JOIN rmc_guard_runs r ON run = ?`,
  insert: "INSERT INTO rmc_guard_runs (revision, record, has_open, run) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
  update: "UPDATE rmc_guard_runs SET revision = ?, record = ?, has_open = ? WHERE run = ? AND revision = ?",
  putEntry: "INSERT OR REPLACE INTO rmc_guard_entries VALUES (?, ?, ?)",
  remove: "DELETE FROM rmc_guard_runs WHERE run = ? AND revision = ?",
  removeEntries: "DELETE FROM rmc_guard_entries WHERE run = ?",
  unsettled: `SELECT run, record, ${NOW} AS now FROM rmc_guard_runs WHERE has_open`,
};

type Statements = Record<keyof typeof SQL, Statement>;

/** SQLite's `synchronous` level at which a commit waits for the disk. */
const FULL = 2;

/**
 * A store in an SQLite file, for the processes of one host. Give it a path, or a better-sqlite3 `Database` such as a
 * checkpointer's own. It puts the file in WAL mode.
 */
export function sqliteStore(database: string | SqliteDatabase, { create = true }: SqlStoreOptions = {}): Store {
  const db = typeof database === "string" ? open(database, create) : database;
  if (typeof db?.prepare !== "function") {
    throw new GuardError("bad-usage", "sqliteStore needs the path of a file, or a better-sqlite3 Database.");
  }
  const ready = lazily(() => setUp(db, create));
  return {
    async read(run, entry) {
      return (await ready()).read.get(entry, run) as Reading;
    },
    async write(change) {
      const sql = await ready();
      if (db.inTransaction) throw new Error("its connection is inside a transaction, which could yet be rolled back");
      const write = (): boolean => (change.entry ? atomically(db, () => apply(sql, change)) : apply(sql, change));
      return change.durable ? durably(db, write) : write();
    },
    async remove(run, revision) {
      const sql = await ready();
      return atomically(db, () => {
        const isRemoved = sql.remove.run(run, revision).changes === 1;
        if (isRemoved) sql.removeEntries.run(run);
        return isRemoved;
      });
    },
    async unsettled() {
      return (await ready()).unsettled.all() as { run: string; record: string; now: number }[];
    },
    async close() {
      if (db !== database) db.close();
    },
  };
}

function open(path: string, create: boolean): SqliteDatabase {
  // To SQLite an empty path means a private, temporary database, which would guard nothing.
  if (path.trim() === "") throw new GuardError("bad-usage", "sqliteStore was given an empty path.");
  const Database = loadDriver<new (path: string, options: object) => SqliteDatabase>("better-sqlite3");
  try {
    return new Database(path, { fileMustExist: !create });
  } catch (cause) {
    throw new GuardError("store-unavailable", `Cannot open ${path}: ${(cause as Error).message}`, { cause });
  }
}

async function setUp(db: SqliteDatabase, create: boolean): Promise<Statements> {
  const exists = (): boolean => one(db, "SELECT 1 FROM sqlite_schema WHERE name = 'rmc_guard_version'") !== undefined;
  if (create) await useWal(db);
  if (!exists()) {
    if (!create) throw noTables();
    atomically(db, () => exists() || db.exec(TABLES));
  }
  checkVersion(one(db, "SELECT version FROM rmc_guard_version"));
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

function apply(sql: Statements, { run, expected, revision, record, hasOpen, entry }: Change): boolean {
  const row = [revision, record, Number(hasOpen), run];
  const { changes } = expected === null ? sql.insert.run(...row) : sql.update.run(...row, expected);
  if (changes === 1 && entry) sql.putEntry.run(run, ...entry);
  return changes === 1;
}

function atomically<T>(db: SqliteDatabase, work: () => T): T {
  db.exec("BEGIN IMMEDIATE");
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
    db.exec(`PRAGMA synchronous = ${level}`);
  }
}

/** The first column of the first row. */
function one(db: SqliteDatabase, sql: string): unknown {
  const row = (db.prepare(sql) as Statement).get();
  return row === undefined ? undefined : Object.values(row as object)[0];
}
