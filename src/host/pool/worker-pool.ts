import { Piscina } from "piscina";
import { messageOf, RmcError } from "../../base/errors.ts";
import { isRehash, type Job, type RoundResult } from "../../search/bfs/jobs.ts";
import type { SearchThread } from "../../search/bfs/thread.ts";
import type { CacheSnapshot } from "../../search/expand/expander.ts";
import { workerScript } from "../package.ts";
import type { WorkerReply, WorkerSetup } from "./worker.ts";

/** Worker threads that help the calling thread. It works on while they start, and each joins in when it is ready. */
export class WorkerPool {
  /** How many workers are ready. */
  size = 0;
  /** Settles when every worker is ready or has failed. */
  readonly started: Promise<unknown>;
  private readonly threads: Piscina<Job | undefined, WorkerReply>;
  private snapshot: CacheSnapshot | undefined;
  private hasShared = false;
  private failure: RmcError | undefined;
  private closing = false;

  constructor(setup: WorkerSetup, workers: number, runsModelAlways: boolean) {
    this.threads = new Piscina({
      filename: workerScript("search"),
      minThreads: workers,
      maxThreads: workers,
      workerData: setup,
      recordTiming: false,
      // What a worker allocates dies at once, so a large nursery pays only where there is a great deal of it.
      resourceLimits: { maxYoungGenerationSizeMb: runsModelAlways ? 36 : 6 },
      // The calling thread's flags, such as --eval or --test, are not meant for a worker.
      execArgv: [],
    });
    this.threads.on("error", (error) => this.fail(messageOf(error)));
    const warmUp = async (): Promise<void> => {
      await this.ask(undefined);
      this.size++;
    };
    this.started = Promise.all(Array.from({ length: workers }, warmUp));
  }

  /** Runs one round of a job on every ready worker and on this thread. */
  async share(job: Job, thread: SearchThread, deadline: number): Promise<RoundResult[]> {
    if (!isRehash(job) && !this.hasShared) this.snapshot = thread.space.shareCache();
    this.hasShared ||= !isRehash(job);
    const forWorkers = isRehash(job) ? job : { ...job, redo: [], snapshot: this.snapshot };
    const asked = Array.from({ length: this.size }, () => this.ask(forWorkers));
    const own = thread.run(job, deadline);
    const rounds = await Promise.all(asked);
    this.requireHealthy();
    return [own, ...(rounds as RoundResult[])];
  }

  /** Throws if any worker has thrown or died. Its share of the states would be missing, so the search cannot go on. */
  requireHealthy(): void {
    if (this.failure) throw this.failure;
  }

  async close(): Promise<void> {
    this.closing = true;
    await this.threads.destroy();
  }

  private async ask(job: Job | undefined): Promise<RoundResult | undefined> {
    const answer = await this.threads.run(job).catch((error: unknown): WorkerReply => ({ error: messageOf(error) }));
    if (answer.error !== undefined) this.fail(answer.error);
    return answer.round;
  }

  private fail(cause: string): void {
    if (this.closing) return;
    this.failure ??= new RmcError(
      "worker-failed",
      `A worker thread failed: ${cause}\nWith one worker, no thread is started.`,
    );
    // The others may be waiting for a slot that it claimed. Ending them rejects their tasks.
    this.close().catch(() => {});
  }
}
