// A PostgreSQL database, as a service of a scenario.
import pg from "pg";
import { messageOf } from "../../base/errors.ts";
import { checkOptions, refuseStray } from "../../base/options.ts";
import { requirePeer } from "../../base/peers.ts";
import { show } from "../../base/show.ts";
import { checkUrl } from "../../guard/stores/secrets.ts";
import { installedPackageOf, manifestIn } from "../../host/load/installed.ts";
import { ownRequire } from "../../host/package.ts";
import type { HostDriver } from "../../host/scenario/driver.ts";
import { declaredAt } from "../../model/declaration.ts";
import { ModelError } from "../../model/model-error.ts";
import { DRIVER } from "../../model/scenario/plan.ts";
import type { HandedAs, ServiceMaker } from "../../model/scenario/spec.ts";
import { PG_PATCHES, patchClient, patchPool } from "./client/patches.ts";
import { describeSql } from "./describe.ts";
import { DatabaseKeeper } from "./keeper.ts";

export type TableRows = Record<string, Record<string, unknown>[]>;

/** A process is handed a pool. A property reads the rows that are committed. */
export interface Database<Tables = TableRows> extends HandedAs<pg.Pool> {
  readonly tables: Tables;
}

export interface PostgresOptions {
  /** The URL of a real PostgreSQL, on which transactions can overlap. rmc makes a scratch database there, and drops it. */
  readonly server?: string | undefined;
}

const PGLITE = "@electric-sql/pglite";
const OLDEST_PGLITE = "0.6.0";

/** A database that starts as `setupSql` leaves it, and answers `pg`. Type its rows as in `postgres<{ orders: Order[] }>`. */
export function postgres<Tables = TableRows>(
  setupSql: string,
  options: PostgresOptions = {},
  ...stray: never[]
): ServiceMaker<Database<Tables>> {
  const site = new Error();
  const declared = declaredAt(site, "postgres");
  const { refuse } = declared;
  refuseStray(stray, declared);
  if (typeof setupSql !== "string" || /^\S+\.sql$|^postgres(ql)?:/.test(setupSql.trim())) {
    throw refuse('postgres needs the text of the set-up SQL first, as readFileSync("schema.sql", "utf8") gives it.');
  }
  if (typeof options !== "object" || options instanceof URL)
    throw refuse("Give a server's URL as postgres(sql, { server: url }).");
  checkOptions(options, { ...declared, known: ["server"], synonyms: { url: "server", connectionString: "server" } });
  const server = options.server === undefined ? undefined : String(options.server).trim();
  try {
    if (server !== undefined) checkUrl(server);
  } catch (error) {
    throw refuse(`\`server\` is wrong. ${messageOf(error)}`);
  }
  const driver: HostDriver = {
    describe: describeSql,
    patches: PG_PATCHES,
    client: poolFor,
    keeper: (name) =>
      new DatabaseKeeper(name, site, { setupSql, server, pglite: server ? undefined : findPglite(site) }),
  };
  const make = (): never => {
    throw refuse(
      `Give postgres(…) itself as the service, as in { db: postgres(${show("…")}) }, and do not call its result.`,
    );
  };
  return Object.assign(make, { [DRIVER]: driver });
}

function poolFor(service: number): pg.Pool {
  class Client extends pg.Client {}
  class Pool extends pg.Pool {}
  patchClient(Client as never, service);
  patchPool(Pool as never);
  // With no options of its own, `pg` would take them from the real environment.
  return new Pool({ Client, options: " ", ssl: false });
}

function findPglite(site: Error): string {
  let path: string;
  try {
    path = ownRequire.resolve(PGLITE);
  } catch {
    const advice = `Run: npm install --save-dev ${PGLITE}. Or give \`server\`, the URL of a real PostgreSQL.`;
    throw new ModelError(
      "not-installed",
      `postgres needs the package ${PGLITE}, which is not installed. ${advice}`,
      site,
    );
  }
  const { version = OLDEST_PGLITE } = manifestIn(installedPackageOf(path)?.folder ?? "");
  requirePeer(PGLITE, version, OLDEST_PGLITE, "rmc/scenario/postgres");
  return path;
}
