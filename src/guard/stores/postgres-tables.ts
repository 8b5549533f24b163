// Finds the guard's tables in PostgreSQL, or makes them.
import { badUsage } from "../errors.ts";
import type { Connections } from "./connections.ts";
import { checkVersion, noTables, TABLES_VERSION, UNFINISHED_IN_FORMAT_1 } from "./driver.ts";

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** The lock makes processes that start together take turns, and the isolation level lets each see the one before. */
const IN_TURN = `
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SELECT pg_advisory_xact_lock(hashtext('rmc_guard_version'));`;

const tablesIn = (schema: string): string => `${IN_TURN}
  CREATE TABLE IF NOT EXISTS ${schema}.rmc_guard_version (version integer PRIMARY KEY);
  INSERT INTO ${schema}.rmc_guard_version
    SELECT ${TABLES_VERSION} WHERE NOT EXISTS (SELECT FROM ${schema}.rmc_guard_version);
  CREATE TABLE IF NOT EXISTS ${schema}.rmc_guard_runs (
    run text PRIMARY KEY, revision text NOT NULL, record text NOT NULL, has_open boolean NOT NULL
  );
  CREATE INDEX IF NOT EXISTS rmc_guard_runs_open ON ${schema}.rmc_guard_runs (run) WHERE has_open;
  ${indexIn(schema)};
  CREATE TABLE IF NOT EXISTS ${schema}.rmc_guard_entries (
    run text NOT NULL REFERENCES ${schema}.rmc_guard_runs ON DELETE CASCADE,
    key text COLLATE "C" NOT NULL, value text NOT NULL, PRIMARY KEY (run, key)
  )`;

const indexIn = (schema: string): string =>
  `CREATE INDEX IF NOT EXISTS rmc_guard_runs_unfinished ON ${schema}.rmc_guard_runs (run)
   WHERE ${UNFINISHED_IN_FORMAT_1}`;

/** One row for each of the two relations, in each schema that has it. */
const RELATIONS = `
  SELECT nspname::text AS schema, relname::text AS name
  FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relname IN ('rmc_guard_version', 'rmc_guard_runs_unfinished')
    AND (nspname::text = $1 OR nspname = ANY (current_schemas(false)))
  ORDER BY array_position(current_schemas(false), nspname)`;

/** Gives the quoted name of the schema that has the tables. */
export async function setUp(connections: Connections, named: string | undefined, create: boolean): Promise<string> {
  const name = named ?? (await firstSchema(connections));
  const schema = quoted(name);
  const relations = await connections.query<{ schema: string; name: string }>(RELATIONS, [name]);
  const schemasWith = (relation: string): string[] =>
    relations.filter((row) => row.name === relation).map((row) => row.schema);

  const withTables = schemasWith("rmc_guard_version");
  const isNew = !withTables.includes(name);
  if (isNew) {
    if (named === undefined && withTables.length > 0) await checkNotLeftBehind(connections, name, withTables[0]);
    if (!create) throw noTables(` in schema ${schema}`);
    await connections.query(tablesIn(schema));
  }
  const [row] = await connections.query<{ version: string }>(`SELECT version::text FROM ${schema}.rmc_guard_version`);
  checkVersion(row?.version);
  if (create && !isNew && !schemasWith("rmc_guard_runs_unfinished").includes(name)) {
    // The index only makes a listing quick. It is not worth a long wait for others, nor an error for lack of rights.
    await connections.query(`SET LOCAL statement_timeout = '3s'; ${indexIn(schema)}`).catch(() => {});
  }
  return schema;
}

/** PostgreSQL passes over a schema that is missing or closed to the role, which would put tenants in one set of tables. */
async function firstSchema(connections: Connections): Promise<string> {
  const [{ path, found, role }] = await connections.query<{ path: string; found: string | null; role: string }>(
    "SELECT current_setting('search_path') AS path, current_schema()::text AS found, current_user::text AS role",
  );
  const names = (path.match(/"(?:[^"]|"")*"|[^\s,]+/g) ?? []).map((name) =>
    name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name.replace(/[A-Z]/g, (c) => c.toLowerCase()),
  );
  // The default path begins with the role's own schema, which need not exist.
  const first = names[0] === "$user" && found === role ? role : names.find((name) => name !== "$user");
  if (found !== null && found === first) return found;
  throw badUsage(
    `The guard's tables go in the first schema of the search_path (${path}), and it does not exist or this role may ` +
      "not use it. Create it, grant USAGE on it, or name another with the option schema.",
  );
}

/** Records of format 1 were kept wherever the search path first found tables. New, empty ones would hide them. */
async function checkNotLeftBehind(connections: Connections, first: string, later: string): Promise<void> {
  const old = await connections.query(`SELECT FROM ${quoted(later)}.rmc_guard_runs WHERE record LIKE '{%' LIMIT 1`);
  if (old.length === 0) return;
  throw badUsage(
    `Schema ${quoted(first)} has no guard tables, but ${quoted(later)}, later in the search_path, has runs that an ` +
      `earlier rmc may have kept for it. Say which to use, with the option schema: ${JSON.stringify(later)} goes on ` +
      `with those runs, and ${JSON.stringify(first)} starts with none.`,
  );
}
