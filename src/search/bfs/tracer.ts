import { type Path, type Replayed, type Run, replaySteps } from "../../model/run/replay.ts";
import type { Progress, StopReason } from "../../results/reports.ts";
import type { SearchContext } from "./bfs.ts";
import type { Work } from "./jobs.ts";

/** What has been found is still worth this many milliseconds past the time limit. */
const GRACE = 500;

/** Runs the work of building traces, so that it shows progress and can be stopped. */
export class Tracer {
  /** How far the current replay has got. */
  progress: Progress["trace"];
  /** Why it gave up, if it has. */
  stop: StopReason | undefined;
  private readonly context: SearchContext;
  private readonly overtime: () => number;
  private readonly replayed: Replayed[] = [];

  /** `overtime` gives the milliseconds since the time limit passed. */
  constructor(context: SearchContext, overtime: () => number) {
    this.context = context;
    this.overtime = overtime;
  }

  /** Gives nothing if it had to stop. A signal that ended the search asked for what is known, and does not stop this. */
  *attempt<T>(work: Work<T>, searchStop?: StopReason): Work<T | undefined> {
    for (let step = work.next([]); ; step = work.next([])) {
      if (step.done) return step.value;
      yield step.value;
      if (this.overtime() > GRACE) this.stop = "max-time";
      else if (searchStop !== "interrupted" && this.context.mustStop() === "interrupted") this.stop = "interrupted";
      if (this.stop) return undefined;
    }
  }

  *replay(path: Path): Work<Run> {
    const steps = replaySteps(this.context.thread.expander.stepper, path, this.replayed);
    for (let step = steps.next(); ; step = steps.next()) {
      this.progress = step.done ? undefined : { step: step.value, steps: path.length - 1 };
      if (step.done) return step.value;
      yield;
    }
  }
}
