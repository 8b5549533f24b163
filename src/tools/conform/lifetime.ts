import { setMaxListeners } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { resolve } from "node:path";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

export interface Lifetime {
  /** A folder that is removed after the run. */
  scratch: string;
  /** Aborts on Ctrl-C, and when the run fails. */
  signal: AbortSignal;
  /** Keeps the run from ending before `work` has cleaned up after itself. */
  track<T>(work: Promise<T>): Promise<T>;
}

/** Runs `work`, and leaves nothing behind. After Ctrl-C or the like it cleans up, then dies of that same signal. */
export async function withLifetime<T>(work: (lifetime: Lifetime) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const tracked: Promise<unknown>[] = [];
  let received: NodeJS.Signals | null = null;
  const interrupt = (signal: NodeJS.Signals) => {
    received ??= signal;
    controller.abort();
  };
  const track = <R>(promise: Promise<R>) => {
    tracked.push(promise);
    return promise;
  };
  setMaxListeners(0, controller.signal);
  for (const signal of SIGNALS) process.on(signal, interrupt);
  let scratch: string | undefined;
  try {
    scratch = await mkdtemp(resolve(tmpdir(), "rmc-conform-"));
    return await work({ scratch, signal: controller.signal, track });
  } finally {
    controller.abort();
    await Promise.allSettled(tracked);
    if (scratch) await rm(scratch, { recursive: true, force: true });
    for (const signal of SIGNALS) process.off(signal, interrupt);
    if (received) process.kill(process.pid, received);
  }
}
