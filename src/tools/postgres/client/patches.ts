// The few changes that `pg`, and the pools built on it, get in a scenario.
import type { EventEmitter } from "node:events";
import { show } from "../../../base/show.ts";
import { type CallingLife, currentCaller, driverOf, type Patches } from "../../../host/scenario/driver.ts";
import { DatabaseSocket } from "./socket.ts";

type Method<Self> = (this: Self, ...args: unknown[]) => unknown;

interface PgClient extends EventEmitter {
  readonly host: string;
  readonly database: string;
  readonly connection: { stream: unknown; ssl: unknown };
  ssl: unknown;
  connect: Method<PgClient>;
  query: Method<PgClient>;
}

interface PgPool {
  readonly options: object;
  connect: Method<PgPool>;
}

/** Without `service`, each client's host or database chooses one. */
export function patchClient({ prototype }: { prototype: PgClient }, service?: number): void {
  const { connect, query } = prototype;
  const socketOf = (client: PgClient, caller: CallingLife): DatabaseSocket => {
    const { connection } = client;
    if (connection.stream instanceof DatabaseSocket) return connection.stream;
    [client.ssl, connection.ssl] = [false, false];
    // Unless a framework catches it, this event ends the process. Then `catch` would never be searched, as a crash is.
    client.on("error", () => {});
    connection.stream = new DatabaseSocket(caller, service ?? serviceFor(client, caller));
    return connection.stream as DatabaseSocket;
  };
  prototype.connect = function (...args) {
    const caller = currentCaller();
    if (caller) socketOf(this, caller);
    return connect.apply(this, args);
  };
  prototype.query = function (...args) {
    const caller = currentCaller();
    if (caller) socketOf(this, caller).sites.push(caller.site());
    return query.apply(this, args);
  };
}

/** The timers that retire idle connections would only multiply the states. */
export function patchPool({ prototype }: { prototype: PgPool }): void {
  const { connect } = prototype;
  prototype.connect = function (...args) {
    Object.assign(this.options, { idleTimeoutMillis: 0, maxLifetimeSeconds: 0 });
    return connect.apply(this, args);
  };
}

export const PG_PATCHES: Patches = {
  "pg/lib/client.js": (client) => patchClient(client),
  "pg-pool/index.js": patchPool,
  // Knex's pool.
  "tarn/dist/Pool.js": ({ Pool }: { Pool: { prototype: object } }) =>
    void Object.assign(Pool.prototype, { _startReaping() {} }),
};

function serviceFor({ host, database }: PgClient, caller: CallingLife): number {
  const { services } = caller.plan;
  const all = [...services.keys()].filter((at) => driverOf(caller.plan, at)?.patches === PG_PATCHES);
  const named = (name: string): number | undefined => all.find((at) => services[at].name === name);
  const service = all.length === 1 ? all[0] : (named(database) ?? named(host));
  if (service !== undefined) return service;
  const names = all.map((at) => show(services[at].name)).join(" or ");
  throw caller.fail(
    "bad-model",
    `connects to the database ${show(database)}. In \`env\`, give it a URL whose database is ${names}.`,
  );
}
