import { setImmediate as nextTurn } from "node:timers/promises";
import type { Checkable } from "../../model/family.ts";
import type { Progress, Report } from "../../results/reports.ts";
import type { Exploration } from "../../search/exploration.ts";
import { shardsOf } from "../../search/visited/table.ts";
import { CONTROL } from "../../search/visited/arrays.ts";
import type { Job, RoundResult } from "../../search/bfs/jobs.ts";
import { type WorkerSetup, outlineOf } from "./worker.ts";
import type { WorkerPool } from "./worker-pool.ts";
import { isSourceOf } from "../load/source.ts";

export interface Driving {
  /** Absent if the search must stay in this thread. */
  readonly assignment?: Omit<WorkerSetup, "outline"> & { readonly family: Checkable };
  readonly onProgress?: (progress: Progress) => void;
  /** Called between rounds, when no thread is at work. */
  readonly onPause?: () => void;
}

/** How often the calling thread lets signals and messages in, in milliseconds: when working, and when starting up. */
const SLICE = 100;
const SHORT_SLICE = 10;
/** Threads start when a search has run this long, or has found this many states. */
const HIRE_AFTER = { milliseconds: 250, states: 20_000 };
/** A round takes a few tenths of a millisecond to hand out, so a level must be this large or this slow to be shared. */
const SHARE_FROM = { milliseconds: 2, states: 4096 };

/** Runs an exploration to its report, on as many threads as are worth it, keeping the event loop alive. */
export async function drive(exploration: Exploration, { assignment, onProgress, onPause }: Driving): Promise<Report> {
  const { visitor, store, threads } = exploration.setting;
  const eager = assignment?.options.tuning?.eagerWorkers === true;
  const work = exploration.run();
  let crew: WorkerPool | undefined;
  let deadline = performance.now() + SHORT_SLICE;
  let lastRound = 0;

  // A family's `source` might name some other model. Asking is not awaited: the module may be the one now running.
  let confirmation: Promise<void> | undefined;
  let confirmed = false;
  const hire = async (): Promise<void> => {
    if (crew || !assignment || exploration.phase !== "search") return;
    if (!eager && exploration.milliseconds < HIRE_AFTER.milliseconds && store.count < HIRE_AFTER.states) return;
    confirmation ??= isSourceOf(assignment.family, assignment.source).then((same) => {
      confirmed = same;
    });
    const { WorkerPool } = await import("./worker-pool.ts");
    if (eager) await confirmation;
    if (!confirmed) return;
    crew = new WorkerPool(
      { source: assignment.source, options: assignment.options, outline: outlineOf(visitor) },
      threads - 1,
    );
    if (eager) await crew.started;
  };
  const isWorthSharing = (job: Job): boolean => {
    if (job.kind === "rehash") return shardsOf(job.from) > 1;
    const states = job.end - job.views.control[CONTROL.cursor];
    return eager || states >= SHARE_FROM.states || (states > 1 && lastRound >= SHARE_FROM.milliseconds);
  };

  try {
    if (eager) await hire();
    for (let step = work.next([]); ; ) {
      crew?.requireHealthy();
      if (step.done) return step.value;
      const job = step.value;
      const began = performance.now();
      let tallies: RoundResult[] = [];
      if (job)
        tallies =
          crew?.size && isWorthSharing(job) ? await crew.share(job, visitor, deadline) : [visitor.run(job, deadline)];
      lastRound = performance.now() - began;
      step = work.next(tallies);
      if (step.done || performance.now() <= deadline) continue;

      await hire();
      onPause?.();
      const busy = 1 + (crew?.size ?? 0);
      onProgress?.(exploration.progress(busy));
      await nextTurn();
      deadline = performance.now() + (busy < threads ? SHORT_SLICE : SLICE);
    }
  } finally {
    await crew?.close();
  }
}
