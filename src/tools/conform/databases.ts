import { randomBytes } from "node:crypto";
import { createRequire } from "node:module";
import { join } from "node:path";
import { messageOf, RmcError } from "../../base/errors.ts";
import { isPasswordName, serverUrl } from "../../base/passwords.ts";

const CONNECT_SECONDS = 20;

interface Driver {
  Client: new (config: {
    connectionString: string;
    connectionTimeoutMillis: number;
  }) => {
    on(event: "error", listener: () => void): unknown;
    connect(): Promise<void>;
    query(sql: string): Promise<unknown>;
    end(): Promise<void>;
  };
}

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
export class Databases {
  readonly #server: URL;
  readonly #driver: Driver | null;

  constructor(server: URL, project: string) {
    this.#server = server;
    this.#driver = findDriver(project);
  }

  /** The URL of a new database: empty, or a copy of the one at `original`. */
  async create(original?: string | null): Promise<string> {
    const url = new URL(this.#server);
    url.pathname = `/rmc_conform_${randomBytes(8).toString("hex")}`;
    await this.#run(`CREATE DATABASE ${nameIn(url)} TEMPLATE ${original ? nameIn(original) : "template0"}`);
    return url.href;
  }

  async drop(url: string): Promise<void> {
    await this.#run(`DROP DATABASE IF EXISTS ${nameIn(url)} WITH (FORCE)`);
  }

  async #run(sql: string): Promise<void> {
    try {
      await (this.#driver ? this.#query(this.#driver, sql) : this.#psql(sql));
    } catch (error) {
      const { code, stderr } = error as { code?: string; stderr?: string };
      const hasNoClient = !this.#driver && code === "ENOENT";
      const cause = hasNoClient ? "install the pg package or psql" : stderr || messageOf(error) || code;
      throw new RmcError(
        "postgres",
        `Could not run "${sql}" on ${withoutPassword(this.#server)}: ${cause}\n` +
          "--postgres needs PostgreSQL 13 or later, and a user who may create databases.",
      );
    }
  }

  async #query({ Client }: Driver, sql: string): Promise<void> {
    const client = new Client({ connectionString: this.#server.href, connectionTimeoutMillis: CONNECT_SECONDS * 1000 });
    // A lost connection also rejects the query, which is where it is reported.
    client.on("error", () => {});
    await client.connect();
    await client.query(sql).finally(() => client.end());
  }

  async #psql(sql: string): Promise<void> {
    const { execa } = await import("execa");
    const password = decodeURIComponent(this.#server.password) || this.#server.searchParams.get("password");
    const env = { PGCONNECT_TIMEOUT: `${CONNECT_SECONDS}`, ...(password && { PGPASSWORD: password }) };
    // Detached, or Ctrl-C would cancel the very statement that cleans up.
    await execa("psql", ["-Xqw", "-d", withoutPassword(this.#server), "-c", sql], { env, detached: true });
  }
}

function nameIn(url: URL | string): string {
  return new URL(url).pathname.slice(1);
}

/** The project's own `pg`. A Python project has none, and `psql` serves instead. */
function findDriver(project: string): Driver | null {
  try {
    return createRequire(join(project, "package.json"))("pg") as Driver;
  } catch {
    return null;
  }
}
