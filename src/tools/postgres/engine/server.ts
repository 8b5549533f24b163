// A scratch database on a real server. `pg` connects and signs in, and then rmc speaks on its socket.
import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import pg from "pg";
import { messageOf, RmcError } from "../../../base/errors.ts";
import { withoutNames } from "../../../guard/stores/secrets.ts";
import { messagesIn, type WireMessage } from "../protocol/wire.ts";
import type { Backend, SqlEngine } from "./engine.ts";

const CONNECT_MILLISECONDS = 10_000;
const OLDEST = 13;
/** So that a server's own configuration changes no result. Its default isolation level stays. */
const SETTINGS = {
  timezone: "UTC",
  datestyle: "ISO, MDY",
  standard_conforming_strings: "on",
  synchronous_commit: "off",
  jit: "off",
  statement_timeout: "0",
  lock_timeout: "0",
  idle_in_transaction_session_timeout: "0",
  deadlock_timeout: "1s",
};

export async function openServer(url: string): Promise<SqlEngine> {
  const name = `rmc_scenario_${randomUUID().replaceAll("-", "")}`;
  const clients: pg.Client[] = [];
  const close = async (): Promise<void> => {
    for (const client of clients) socketOf(client).destroy();
    await withClient(url, (client) => client.query(`drop database if exists ${name} with (force)`));
  };
  const connect = async (): Promise<Backend> => {
    const client = await connected(url, name);
    clients.push(client);
    return backendOf(client);
  };
  await withClient(url, async (client) => {
    const { rows } = await client.query(
      "select current_setting('server_version_num')::int / 10000 as version, current_setting('is_superuser') as super",
    );
    if (rows[0].version < OLDEST) throw unfit(`PostgreSQL ${OLDEST} or later, and this is ${rows[0].version}`);
    if (rows[0].super !== "on") throw unfit("a superuser, to put rows back without firing triggers");
    await client.query(`create database ${name} template template0 encoding 'UTF8'`).catch((error) => {
      throw new RmcError("postgres", `Cannot make a scratch database on \`server\`: ${messageOf(error)}.`);
    });
  });
  try {
    const settings = Object.entries(SETTINGS).map(([key, value]) => `alter database ${name} set ${key} = '${value}'`);
    await withClient(url, (client) => client.query(settings.join(";")));
    return { own: await connect(), connect, close };
  } catch (error) {
    await close();
    throw error;
  }
}

function unfit(need: string): RmcError {
  return new RmcError("postgres", `\`server\` needs ${need}. Use a server for tests, such as Docker's postgres image.`);
}

async function withClient(url: string, work: (client: pg.Client) => Promise<unknown>): Promise<void> {
  const client = await connected(url);
  await work(client).finally(() => client.end());
}

async function connected(url: string, database?: string): Promise<pg.Client> {
  try {
    const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: CONNECT_MILLISECONDS });
    // A database in the URL would win over an option.
    if (database) Object.assign(Reflect.get(client, "connectionParameters"), { database });
    await client.on("error", () => {}).connect();
    return client;
  } catch (error) {
    const advice = "Check that the server is running, and its URL. The URL is not shown, since it may hold a password.";
    throw new RmcError("postgres", `For \`server\`, rmc ${withoutNames(error).message}. ${advice}`);
  }
}

function socketOf(client: pg.Client): Socket {
  return client.connection.stream as Socket;
}

function backendOf(client: pg.Client): Backend {
  const socket = socketOf(client);
  const waiting: { resolve(messages: WireMessage[]): void; reject(error: Error): void }[] = [];
  let [unread, heard]: [Buffer, WireMessage[]] = [Buffer.alloc(0), []];
  const gone = (): RmcError => new RmcError("postgres", "The connection to `server` was lost.");
  socket.removeAllListeners("data").on("data", (chunk: Buffer) => {
    unread = unread.length === 0 ? chunk : Buffer.concat([unread, chunk]);
    for (const message of messagesIn(unread)) {
      unread = unread.subarray(message.whole.length);
      heard.push(message);
      if (message.type !== "Z") continue;
      waiting.shift()?.resolve(heard);
      heard = [];
    }
  });
  socket.on("close", () => {
    for (const { reject } of waiting.splice(0)) reject(gone());
  });
  const send = (packet: Buffer): Promise<WireMessage[]> =>
    new Promise((resolve, reject) => {
      if (socket.destroyed) return reject(gone());
      waiting.push({ resolve, reject });
      socket.write(packet);
    });
  return { pid: Reflect.get(client, "processID"), send };
}
