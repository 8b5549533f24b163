// The PostgreSQL store's own connections. On the application's pool, an effect inside a transaction would wait for a
// second connection while it holds the first, and a busy pool would keep a lease from being renewed.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { badUsage } from "../errors.ts";
import { checkRelease } from "../releases.ts";
import { loadDriver } from "./driver.ts";
import { checkUrl, withoutNames } from "./secrets.ts";

/** A node-postgres `Pool`. The store copies its settings, and takes none of its connections. */
export interface PostgresPool {
  readonly totalCount: number;
  connect(): Promise<unknown>;
  end(): Promise<void>;
}

interface Client {
  /** What the other end said its process id was. */
  readonly processID?: number;
  query(query: object): Promise<Result | Result[]>;
  release(destroy: boolean): void;
  on(event: "error", listener: () => void): unknown;
}

interface Result {
  rows: unknown[];
}

interface Pool extends PostgresPool {
  readonly options: Record<string, unknown>;
  readonly ending: boolean;
  readonly Client?: ClientClass;
  connect(): Promise<Client>;
  on(event: string, listener: (client: Client) => void): Pool;
  emit(event: string, client: Client): unknown;
}

type ClientClass = { readonly prototype: Client };
type PoolClass = new (options: object) => Pool;

/** In milliseconds, both to get a connection and to be answered. */
const TIMEOUT = 10_000;

/** In keys, for one statement. */
const SMALL_BATCH = 16;

/** Every column is text, and stays so whatever parsers the process has installed. */
const AS_TEXT = { getTypeParser: () => String };

/** A serialization failure and a deadlock. The statement did nothing, and can be sent again. */
const CONFLICTS = new Set(["40001", "40P01"]);

const copies = new WeakMap<Pool, Connections>();

export class Connections {
  readonly #open: () => Pool;
  #pool: Pool | null = null;

  private constructor(open: () => Pool) {
    this.#open = open;
  }

  static to(database: string | PostgresPool): Connections {
    if (typeof database === "string") return Connections.#toUrl(database.trim());
    const pool = database as Pool;
    if (typeof pool?.totalCount !== "number" || typeof pool.options !== "object") {
      throw badUsage(
        "postgresStore needs a connection URL, or a node-postgres Pool. A Client will not do: a rollback on it would " +
          "erase the record of an effect that happened.",
      );
    }
    const connections = copies.get(pool) ?? Connections.#like(pool);
    copies.set(pool, connections);
    return connections;
  }

  static #toUrl(connectionString: string): Connections {
    // Given an empty URL, the driver would pick a database from the environment.
    if (connectionString === "") throw badUsage("postgresStore was given an empty URL.");
    checkUrl(connectionString);
    const { Pool, Client } = loadDriver<{ Pool: PoolClass; Client: ClientClass }>("pg");
    checkRelease("pg", Client.prototype.query);
    return new Connections(() => openPool(Pool, { connectionString }));
  }

  static #like(pool: Pool): Connections {
    checkRelease("pg", pool.Client?.prototype.query);
    const { options } = pool;
    if (typeof options.connectionString === "string" && options.connectionString !== "") {
      checkUrl(options.connectionString.trim());
    }
    const connections = new Connections(() => {
      // The password is hidden from a spread.
      const own = openPool(pool.constructor as PoolClass, { ...options, password: options.password, min: 0 });
      // The application's listeners may set the search path or the role.
      return own.on("connect", (client) => pool.emit("connect", client));
    });
    pool.on("remove", () => pool.ending && void connections.close());
    return connections;
  }

  /** Sends one statement, or several that have no values, as one transaction, and gives the rows of the last. */
  async query<Row>(text: string, values: readonly unknown[] = [], timeout = TIMEOUT): Promise<Row[]> {
    const deadline = performance.now() + timeout;
    for (let longestPause = 1; ; longestPause = Math.min(longestPause * 2, 200)) {
      const client = await this.#connect();
      try {
        const name = isRoutine(values, timeout) && (await isDirect(client)) ? nameOf(text) : undefined;
        const results = await client.query({ name, text, values, types: AS_TEXT, query_timeout: timeout });
        client.release(false);
        return ([results].flat().at(-1) as Result).rows as Row[];
      } catch (error) {
        const isConflict = CONFLICTS.has((error as { code: string }).code);
        client.release(!isConflict);
        if (!isConflict || performance.now() > deadline) throw error;
      }
      await sleep(longestPause * Math.random());
    }
  }

  /** A later query opens them again. */
  async close(): Promise<void> {
    const pool = this.#pool;
    this.#pool = null;
    await pool?.end();
  }

  async #connect(): Promise<Client> {
    try {
      this.#pool ??= this.#open();
      return await this.#pool.connect();
    } catch (error) {
      throw withoutNames(error);
    }
  }
}

/** Any other statement is planned afresh: a kept plan may date from when the tables were small enough to scan. */
function isRoutine(values: readonly unknown[], timeout: number): boolean {
  const isSmall = (value: unknown): boolean => !Array.isArray(value) || value.length <= SMALL_BATCH;
  return values.length > 0 && timeout === TIMEOUT && values.every(isSmall);
}

const direct = new WeakMap<Client, boolean>();
const names = new Map<string, string>();

/**
 * Whether a connection keeps its server process, and so its prepared statements. They spare the planning, which is most
 * of what a statement here costs. A pooler may pass each statement to another process, and makes up a process id.
 */
async function isDirect(client: Client): Promise<boolean> {
  if (!direct.has(client)) {
    const { rows } = (await client.query({ text: "SELECT pg_backend_pid()::text AS id", types: AS_TEXT })) as Result;
    direct.set(client, (rows[0] as { id: string }).id === String(client.processID));
  }
  return direct.get(client) === true;
}

function nameOf(text: string): string {
  if (!names.has(text)) names.set(text, `rmc_guard_${createHash("sha256").update(text).digest("hex").slice(0, 16)}`);
  return names.get(text) as string;
}

function openPool(Pool: PoolClass, options: Record<string, unknown>): Pool {
  const connectionTimeoutMillis = options.connectionTimeoutMillis || TIMEOUT;
  const pool = new Pool({ ...options, connectionTimeoutMillis, query_timeout: TIMEOUT, allowExitOnIdle: true });
  // A connection that breaks fails its query, or the next one. Its error event, unheard, would end the process.
  const ignore = (): void => {};
  return pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
}
