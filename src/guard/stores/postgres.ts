import { badUsage } from "../errors.ts";
import type { Row, Store } from "../store.ts";
import { Connections, type PostgresPool } from "./connections.ts";
import { checkStoreOptions, endOf, lazily, type SqlStoreOptions, UNFINISHED_IN_FORMAT_1 } from "./driver.ts";
import { setUp } from "./postgres-tables.ts";

export interface PostgresStoreOptions extends SqlStoreOptions {
  /** The schema for the guard's tables. The default is the first in the connection's `search_path`. */
  schema?: string;
}

const NOW = "round(extract(epoch FROM clock_timestamp()) * 1000)::text";

/** Decides whether this one transaction waits for the disk, whatever the database's setting. */
const commitMode = (isDurable: string): string => `set_config('synchronous_commit', CASE
  WHEN NOT ${isDurable} THEN 'off' WHEN current_setting('synchronous_commit') = 'remote_apply' THEN 'remote_apply'
  ELSE 'on' END, true)`;

/** Hides an array's length from the planner, which would otherwise plan a prepared statement again at every use. */
const texts = (parameter: string): string => `(SELECT ${parameter}::text[])`;

/** Each operation is one statement, so a frozen client never holds a lock that would keep a successor out. */
function statementsFor(schema: string) {
  const [runs, entries] = [`${schema}.rmc_guard_runs`, `${schema}.rmc_guard_entries`];
  const read = `SELECT ${NOW} AS now, revision, record FROM (SELECT) one LEFT JOIN ${runs} ON run = $1`;
  // One probe of the index for each key. Most runs have few entries, so for `key = ANY` the planner reads all of a run's.
  const found = (keys: string): string => `unnest(${keys}) wanted (name),
    LATERAL (SELECT ctid AS place, key, value FROM ${entries} WHERE run = $1 AND key = wanted.name LIMIT 1) found`;
  const readKeys = `${read} UNION ALL SELECT NULL, key, value FROM ${found(texts("$2"))}`;
  const returning = `RETURNING run, ${commitMode("$5")}`;
  const insert = `INSERT INTO ${runs} SELECT $1, $2, $3, $4 WHERE $6::text IS NULL ON CONFLICT DO NOTHING ${returning}`;
  const update = `UPDATE ${runs} SET revision = $2, record = $3, has_open = $4
                  WHERE run = $1 AND revision = $6 ${returning}`;
  const andEntries = (write: string, more = ""): string => `
    WITH written AS (${write}), put AS (
      INSERT INTO ${entries} SELECT run, key, value
      FROM written, unnest(${texts("$7")}, ${texts("$8")}) entry (key, value)
      ON CONFLICT (run, key) DO UPDATE SET value = excluded.value
    ) ${more} SELECT run FROM written`;
  const deletion = `, deleted AS (
    DELETE FROM ${entries} WHERE ctid = ANY (ARRAY(SELECT place FROM written, ${found("$9::text[]")})))`;
  const rows = `SELECT (SELECT ${NOW}) AS now, run, revision, record FROM ${runs}`;
  return {
    read,
    readKeys,
    readRange: `${readKeys} UNION ALL SELECT NULL, key, value FROM ${entries}
                WHERE run = $1 AND key COLLATE "C" >= $3 AND key COLLATE "C" < $4`,
    insert,
    update,
    insertWithEntries: andEntries(insert),
    updateWithEntries: andEntries(update),
    updateWithDeletion: andEntries(update, deletion),
    remove: `DELETE FROM ${runs} WHERE run = $1 AND revision = $2 RETURNING ${commitMode("true")}`,
    // Every run passes through the first index. Only a plain index scan marks the dead entries that this leaves there.
    unsettled: `SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off;
      ${rows} WHERE has_open UNION ALL ${rows} WHERE ${UNFINISHED_IN_FORMAT_1} AND NOT has_open`,
    page: `${rows} WHERE starts_with(record, $1) AND run > $2 ORDER BY run LIMIT $3`,
    clear: `
      WITH cleared AS (
        UPDATE ${runs} r SET revision = given.revision, record = given.record, has_open = false
        FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) given (run, expected, revision, record)
        WHERE r.run = given.run AND r.revision = given.expected RETURNING r.run
      ), deleted AS (DELETE FROM ${entries} WHERE run = ANY (ARRAY(SELECT run FROM cleared)))
      SELECT run FROM cleared`,
  };
}

type Statement = keyof ReturnType<typeof statementsFor>;

/** The first row of a reading has the clock. In the others, `revision` and `record` hold an entry's key and value. */
type ReadRow = Record<"now" | "revision" | "record", string | null>;

/** For an operator's statements, which may have to pass over the whole table. */
const LONG_TIMEOUT = 600_000;

/**
 * A store in PostgreSQL, for several hosts. Give it a connection URL, or a node-postgres `Pool` such as a
 * checkpointer's. Either way it opens connections of its own.
 */
export function postgresStore(
  database: string | PostgresPool,
  options: PostgresStoreOptions = {},
  ...stray: never[]
): Store {
  checkStoreOptions("postgresStore", options, ["create", "schema"], stray);
  const { create = true, schema } = options;
  const isName = typeof schema === "string" && /^[^\0]+$/.test(schema) && Buffer.byteLength(schema) < 64;
  if (schema !== undefined && !isName) throw badUsage("schema must be a name of 1 to 63 bytes.");
  const connections = Connections.to(database);
  const ready = lazily(async () => statementsFor(await setUp(connections, schema, create)));
  const query = async <T>(name: Statement, values: unknown[], timeout?: number): Promise<T[]> =>
    connections.query<T>((await ready())[name], values, timeout);
  const list = async (name: Statement, values: unknown[]): Promise<Row[]> =>
    (await query<Row>(name, values, LONG_TIMEOUT)).map((row) => ({ ...row, now: Number(row.now) }));

  return {
    async read(run, keys, prefix) {
      const rows = await (prefix !== undefined
        ? query<ReadRow>("readRange", [run, keys, prefix, endOf(prefix)])
        : keys.length > 0
          ? query<ReadRow>("readKeys", [run, keys])
          : query<ReadRow>("read", [run]));
      const { now, revision, record } = rows.find((row) => row.now !== null) as ReadRow;
      const entries = rows.filter((row) => row.now === null).map((row) => [row.revision, row.record]);
      return { now: Number(now), revision, record, entries: new Map(entries as [string, string][]) };
    },
    async write({ run, expected, revision, record, isUnsettled, entries, durable }) {
      const name = expected === null ? "insert" : "update";
      const row = [run, revision, record, isUnsettled, durable, expected];
      if (entries.length === 0) return (await query(name, row)).length === 1;
      const put = entries.filter(([, value]) => value !== null);
      const deleted = entries.filter(([, value]) => value === null).map(([key]) => key);
      const values = [...row, put.map(([key]) => key), put.map(([, value]) => value)];
      // A new run has nothing to delete.
      if (deleted.length === 0 || expected === null) return (await query(`${name}WithEntries`, values)).length === 1;
      return (await query("updateWithDeletion", [...values, deleted])).length === 1;
    },
    async remove(run, revision) {
      return (await query("remove", [run, revision])).length === 1;
    },
    unsettled: () => list("unsettled", []),
    page: (prefix, after, limit) => list("page", [prefix, after, limit]),
    async clear(rows) {
      const columns = (["run", "expected", "revision", "record"] as const).map((name) => rows.map((row) => row[name]));
      return (await query<{ run: string }>("clear", columns, LONG_TIMEOUT)).map(({ run }) => run);
    },
    close: () => connections.close(),
  };
}
