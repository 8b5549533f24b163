import { setImmediate as nextTurn } from "node:timers/promises";
import type { ModelSource } from "../../model/family.ts";
import type { Progress, Report } from "../../results/reports.ts";
import { isRehash, type Job, type RoundResult } from "../../search/bfs/jobs.ts";
import type { Search } from "../../search/search.ts";
import { CONTROL } from "../../search/visited/arrays.ts";
import { LearningPhase } from "./learning.ts";
import { outlineOf } from "./worker.ts";
import type { WorkerPool } from "./worker-pool.ts";

export interface Driving {
  /** Gives what workers import. With none, the search stays in this thread. */
  readonly sharing?: () => Promise<ModelSource | undefined>;
  readonly onProgress?: (progress: Progress) => void;
  /** Called between rounds, when no thread is at work. */
  readonly onPause?: () => void;
}

/** How often the calling thread lets signals and messages in, in milliseconds: when working, and when starting up. */
const SLICE = 100;
const SHORT_SLICE = 10;
/** Threads start when a search has run this long, or has found this many states. */
const START_AFTER = { milliseconds: 250, states: 20_000 };
/** A round takes a few tenths of a millisecond to hand out, so a level must be this large or this slow to be shared. */
const SHARE_FROM = { milliseconds: 2, states: 4096 };

/** Runs a search to its report, on as many threads as are worth it, keeping the event loop alive. */
export async function drive(search: Search, { sharing, onProgress, onPause }: Driving): Promise<Report> {
  const { thread, visited, threads, config } = search.context;
  const eager = config.tuning?.eagerWorkers === true;
  const work = search.run();
  let pool: WorkerPool | undefined;
  let deadline = performance.now() + SHORT_SLICE;
  let lastRound = 0;
  const learning = new LearningPhase(search);

  // A family's `source` might name some other model. Asking is not awaited: the module may be the one now running.
  let confirmation: Promise<void> | undefined;
  let source: ModelSource | undefined;
  const startPool = async (): Promise<void> => {
    if (pool || !sharing || search.phase !== "search") return;
    if (!eager && search.milliseconds < START_AFTER.milliseconds && visited.count < START_AFTER.states) return;
    confirmation ??= sharing().then((confirmed) => {
      source = confirmed;
    });
    const { WorkerPool } = await import("./worker-pool.ts");
    if (eager) await confirmation;
    if (!source) return;
    pool = new WorkerPool(
      { source, config, outline: outlineOf(thread), shared: thread.shareables.map((each) => each.share()) },
      threads - 1,
      thread.expander.packing === undefined,
    );
    if (eager) await pool.started;
  };
  const isWorthSharing = (job: Job): boolean => {
    if (isRehash(job)) return job.shares > 1;
    const cursor = job.arrays.control[CONTROL.cursor];
    if (Math.min(cursor, ...job.redo.map(([from]) => from)) < (thread.expander.earlyStates ?? 0)) return false;
    if (eager) return visited.count >= (config.tuning?.joinAt ?? 0);
    const states = job.end - cursor;
    return learning.isOver && (states >= SHARE_FROM.states || (states > 1 && lastRound >= SHARE_FROM.milliseconds));
  };

  try {
    if (eager) await startPool();
    for (let step = work.next([]); ; ) {
      pool?.requireHealthy();
      if (step.done) return step.value;
      const job = step.value;
      const began = performance.now();
      let rounds: RoundResult[] = [];
      if (job && "then" in job) await job;
      else if (job)
        rounds =
          pool?.size && isWorthSharing(job) ? await pool.share(job, thread, deadline) : [thread.run(job, deadline)];
      lastRound = performance.now() - began;
      step = work.next(rounds);
      if (step.done || performance.now() <= deadline) continue;

      learning.update();
      await startPool();
      onPause?.();
      const busy = 1 + (pool?.size ?? 0);
      onProgress?.(search.progress(busy));
      await nextTurn();
      deadline = performance.now() + (busy < threads || (threads > 1 && !learning.isOver) ? SHORT_SLICE : SLICE);
    }
  } finally {
    await pool?.close();
  }
}
