import { Piscina } from "piscina";
import { messageOf } from "../../base/errors.ts";
import { budgetFor } from "../../host/memory.ts";
import { workerScript } from "../../host/package.ts";
import { defaultThreads } from "../../host/threads.ts";
import type { ModelSource } from "../../model/family.ts";
import { type Bounds, type CellResult, failure, type GridPoint, NOT_RUN, type OnResult } from "./cell.ts";
import { CheckWatch } from "./check-watch.ts";
import type { CellTask } from "./task.ts";

/** What one machine may use. */
export interface Resources {
  /** By default, one for each core, as far as memory allows. */
  readonly threads?: number;
  /** For the whole process. By default, a safe share of what is free. */
  readonly bytes?: number;
}

/** Threads that each make one check at a time, in an equal share of the memory. */
export class CheckPool {
  readonly threads: number;
  private readonly budget: number;
  private readonly pool: Piscina<CellTask, CellResult>;
  private readonly watches = new Set<CheckWatch>();
  private closed = false;

  constructor({ bytes = Number.POSITIVE_INFINITY, threads = defaultThreads(bytes) }: Resources) {
    this.threads = threads;
    this.budget = budgetFor(bytes, threads) / threads;
    this.pool = new Piscina({
      filename: workerScript("sweep"),
      minThreads: threads,
      maxThreads: threads,
      recordTiming: false,
      // As on Node 20. That of Node 24 is four times as large, which is more than a thread is allowed.
      resourceLimits: { maxYoungGenerationSizeMb: 48 },
      execArgv: [],
    });
    // A thread that dies in a check rejects that check. One that dies between checks is replaced, and loses nothing.
    this.pool.on("error", () => {});
  }

  /** Gives nothing if the pool was closed first. */
  async check(source: ModelSource, options: GridPoint & Bounds): Promise<CellResult | undefined> {
    if (this.closed) return undefined;
    const watch = new CheckWatch(options);
    const { heartbeat, signal } = watch;
    this.watches.add(watch);
    try {
      return await this.pool.run({ source, options, budget: this.budget, heartbeat }, { signal });
    } catch (error) {
      if (this.closed) return undefined;
      return signal.aborted ? { ...NOT_RUN, stoppedBy: "max-time" } : failure(`The thread failed: ${messageOf(error)}`);
    } finally {
      watch.end();
      this.watches.delete(watch);
    }
  }

  /** Abandons the checks that are under way. */
  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    await Promise.all([...this.watches].map((watch) => watch.giveUpIfStuck()));
    await this.pool.destroy();
  }
}

/** The checks of a sweep, and whom to tell. Aborting `signal` ends it with some cells untold. */
export interface SweepJob {
  readonly choices: readonly GridPoint[];
  readonly bounds: Bounds;
  readonly signal: AbortSignal;
  readonly onResult: OnResult;
}

/** Makes every check on this machine. */
export async function sweepHere(source: ModelSource, job: SweepJob, resources: Resources): Promise<void> {
  const { choices, bounds, signal, onResult } = job;
  if (signal.aborted) return;
  const threads = Math.min(resources.threads ?? defaultThreads(resources.bytes), choices.length);
  const pool = new CheckPool({ ...resources, threads });
  signal.addEventListener("abort", () => pool.close(), { once: true });
  const waiting = choices.entries();
  const takeChecks = async (): Promise<void> => {
    for (const [index, choice] of waiting) {
      const result = await pool.check(source, { ...bounds, ...choice });
      if (result === undefined) return;
      onResult(index, result);
    }
  };
  try {
    await Promise.all(Array.from({ length: threads }, takeChecks));
  } finally {
    await pool.close();
  }
}
