import { randomBytes } from "node:crypto";
import { createRequire } from "node:module";
import { join } from "node:path";
import { messageOf, RmcError } from "../../base/errors.ts";
import { isPasswordName, serverUrl } from "../../base/passwords.ts";

const CONNECT_SECONDS = 20;

/** What is used of a client of `pg`. */
type PgClient = new (config: {
  connectionString: string;
  connectionTimeoutMillis: number;
}) => {
  on(event: "error", listener: () => void): unknown;
  connect(): Promise<void>;
  query(sql: string): Promise<unknown>;
  end(): Promise<void>;
};

/** Reads the value of `--postgres`. */
export function postgresUrl(given: string): URL {
  return serverUrl(given, {
    flag: "--postgres",
    protocols: ["postgres:", "postgresql:"],
    example: "postgres://user@localhost:5432/postgres",
    code: "bad-postgres-url",
  });
}

/** The URL as it may be shown and stored. */
export function withoutPassword(url: URL): string {
  const shown = new URL(url);
  shown.password = "";
  for (const name of url.searchParams.keys()) if (isPasswordName(name)) shown.searchParams.delete(name);
  return shown.href;
}

/** Gives each case a database of its own on the user's server. It touches no database that it did not create. */
export interface Databases {
  /** The URL of a new database: empty, or a copy of the one at `original`. */
  create(original?: string | null): Promise<string>;
  drop(url: string): Promise<void>;
}

export function databasesOn(server: URL, project: string): Databases {
  const Client = findClient(project);
  const run = (sql: string): Promise<void> =>
    (Client ? query(Client, server, sql) : psql(server, sql)).catch((error: unknown) => {
      const { code, stderr } = error as { code?: string; stderr?: string };
      const hasNoClient = !Client && code === "ENOENT";
      const cause = hasNoClient ? "install the pg package or psql" : stderr || messageOf(error) || code;
      const advice = "--postgres needs PostgreSQL 13 or later, and a user who may create databases.";
      throw new RmcError("postgres", `Could not run "${sql}" on ${withoutPassword(server)}: ${cause}\n${advice}`);
    });
  return {
    async create(original) {
      const url = new URL(server);
      url.pathname = `/rmc_conform_${randomBytes(8).toString("hex")}`;
      await run(`CREATE DATABASE ${nameIn(url)} TEMPLATE ${original ? nameIn(original) : "template0"}`);
      return url.href;
    },
    drop: (url) => run(`DROP DATABASE IF EXISTS ${nameIn(url)} WITH (FORCE)`),
  };
}

async function query(Client: PgClient, server: URL, sql: string): Promise<void> {
  const client = new Client({ connectionString: server.href, connectionTimeoutMillis: CONNECT_SECONDS * 1000 });
  // A lost connection also rejects the query, which is where it is reported.
  client.on("error", () => {});
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

async function psql(server: URL, sql: string): Promise<void> {
  const { execa } = await import("execa");
  const password = decodeURIComponent(server.password) || server.searchParams.get("password");
  const env = { PGCONNECT_TIMEOUT: `${CONNECT_SECONDS}`, ...(password && { PGPASSWORD: password }) };
  // Detached, or Ctrl-C would cancel the very statement that cleans up.
  await execa("psql", ["-Xqw", "-d", withoutPassword(server), "-c", sql], { env, detached: true });
}

function nameIn(url: URL | string): string {
  return new URL(url).pathname.slice(1);
}

/** The project's own `pg`. A Python project has none, and `psql` serves instead. */
function findClient(project: string): PgClient | null {
  try {
    return createRequire(join(project, "package.json"))("pg").Client;
  } catch {
    return null;
  }
}
