import { Redis, type RedisOptions } from "ioredis";
import { messageOf, RmcError } from "../../errors.ts";

const CONNECT_MILLISECONDS = 3000;
const RETRY_MILLISECONDS = 500;

export interface Connection {
  readonly redis: Redis;
  /** The host and port, without the password. */
  readonly address: string;
  /** Also keeps the copies that BullMQ made from connecting again. */
  close(): void;
}

/** Connects at once or not at all. After that, a lost connection is made again. */
export async function connect(url: string, options: Pick<RedisOptions, "commandTimeout"> = {}): Promise<Connection> {
  const address = addressOf(url);
  let established = false;
  const redis = new Redis(url, {
    ...options,
    lazyConnect: true,
    maxRetriesPerRequest: null,
    disconnectTimeout: 100,
    retryStrategy: () => (established ? RETRY_MILLISECONDS : null),
  });
  const close = (): void => {
    established = false;
    redis.disconnect();
  };
  let timer: NodeJS.Timeout | undefined;
  try {
    await new Promise((ready, fail) => {
      timer = setTimeout(() => fail(new Error(`no answer in ${CONNECT_MILLISECONDS / 1000} s`)), CONNECT_MILLISECONDS);
      // The event has the cause. The promise only says that the connection closed.
      redis.on("error", fail);
      redis.connect().then(ready, fail);
    });
  } catch (error) {
    close();
    throw unusable(address, error);
  } finally {
    clearTimeout(timer);
  }
  established = true;
  return { redis, address, close };
}

export function unusable(address: string, error: unknown): RmcError {
  const advice = "Check that it is running, and that --redis has the right address and password.";
  return new RmcError("redis-unreachable", `Could not use Redis at ${address}: ${causeOf(error)}\n${advice}`);
}

/** A name with several addresses fails with one error for each, and no message of its own. */
export function causeOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}

function addressOf(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed && /^rediss?:$/.test(parsed.protocol) && parsed.hostname && /^\/?\d*$/.test(parsed.pathname)) {
    return `${parsed.hostname}:${parsed.port || 6379}`;
  }
  // It may hold a password, so it is not repeated.
  throw new RmcError("bad-option", "--redis needs a URL such as redis://localhost:6379 or rediss://:password@host/0.");
}
