import { isIP } from "node:net";
import { Redis, type RedisOptions } from "ioredis";
import { messageOf, RmcError } from "../../../base/errors.ts";
import { serverUrl } from "../../../base/passwords.ts";

const CONNECT_MILLISECONDS = 3000;
const RETRY_MILLISECONDS = 500;
const EXAMPLE = "redis://localhost:6379 or, for TLS, rediss://host:6380/0";

export interface Connection {
  readonly redis: Redis;
  /** The host and port, without the password. */
  readonly address: string;
  /** Also keeps the copies that BullMQ made from connecting again. */
  close(): void;
}

/** Connects at once or not at all. After that, a lost connection is made again. */
export async function connect(given: string, options: Pick<RedisOptions, "commandTimeout"> = {}): Promise<Connection> {
  const url = redisUrl(given);
  const address = `${url.hostname}:${url.port || 6379}`;
  let established = false;
  const redis = new Redis(url.href, {
    ...options,
    tls: tlsFor(url),
    lazyConnect: true,
    maxRetriesPerRequest: null,
    disconnectTimeout: 100,
    retryStrategy: () => (established ? RETRY_MILLISECONDS : null),
  });
  const close = (): void => {
    established = false;
    redis.disconnect();
  };
  await new Promise((ready, fail) => {
    setTimeout(() => fail(new Error(`no answer in ${CONNECT_MILLISECONDS / 1000} s`)), CONNECT_MILLISECONDS).unref();
    // The event has the cause. The promise only says that the connection closed.
    redis.on("error", fail);
    redis.connect().then(ready, fail);
  }).catch((error: unknown) => {
    close();
    throw unusable(address, error);
  });
  established = true;
  return { redis, address, close };
}

export function unusable(address: string, error: unknown): RmcError {
  const advice = "Check that it is running, and that --redis has the right address and password.";
  return new RmcError("redis-unreachable", `Could not use Redis at ${address}: ${causeOf(error)}\n${advice}`);
}

/** A name with several addresses fails with one error for each, and no message of its own. */
export function causeOf(error: unknown): string {
  const message = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  // A server that does not know a command repeats its arguments, and those of AUTH are the password.
  return message.replace(/, with args beginning with:.*/s, "");
}

function redisUrl(given: string): URL {
  const protocols = ["redis:", "rediss:"];
  const url = serverUrl(given, { flag: "--redis", protocols, example: EXAMPLE, code: "bad-option" });
  if (!url.hostname || !/^\/?\d*$/.test(url.pathname)) {
    throw new RmcError("bad-option", `--redis needs a URL such as ${EXAMPLE}.`);
  }
  // The scheme alone decides on TLS. To ioredis, `?tls=` would outrank it.
  if (url.protocol === "rediss:") url.searchParams.delete("tls");
  return url;
}

/** Node sends no server name unless it is given one, and hosts that share an address route by it. */
function tlsFor({ protocol, hostname }: URL): RedisOptions["tls"] {
  if (protocol !== "rediss:") return undefined;
  return hostname.startsWith("[") || isIP(hostname) ? {} : { servername: hostname };
}
