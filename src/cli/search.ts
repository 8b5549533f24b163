import { type CheckOptions, checkFrom } from "../host/check.ts";
import type { Checkable } from "../model/family.ts";
import type { Progress, Report } from "../results/reports.ts";
import { catalog } from "../tools/catalog.ts";
import { printNote } from "./output.ts";
import { searchProgress } from "./progress.ts";
import { beginGracefulWork, withOwnHeartbeat } from "./watch.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Runs `work` with a signal that Ctrl-C or SIGTERM aborts. If that does not end it, the watchdog does. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  for (const name of SIGNALS) process.on(name, abort);
  const end = beginGracefulWork();
  try {
    return await work(controller.signal);
  } finally {
    // After a signal, the watchdog may have yet to hear of it, and the report has yet to be printed.
    if (!controller.signal.aborted) {
      end();
      for (const name of SIGNALS) process.off(name, abort);
    }
  }
}

/** A check with its progress on stderr. Ctrl-C ends it with a report of what is known. */
export async function watchedCheck(subject: Checkable, options: CheckOptions, label = ""): Promise<Report> {
  const line = searchProgress(label);
  const search = (signal: AbortSignal): Promise<Report> =>
    withOwnHeartbeat((beat) => {
      const onProgress = (now: Progress): void => {
        beat();
        line.update(now);
      };
      return checkFrom(catalog, subject, { signal, onProgress, ...options });
    });
  const report = await interruptible(search).finally(() => line.finish());
  if (options.checkpoint !== undefined && !report.complete) {
    const how = report.stoppedBy === "interrupted" || report.stoppedBy === "max-time" ? "" : ", with a higher limit,";
    printNote(`Saved in ${options.checkpoint}. Run the same command${how} to go on.`);
  }
  return report;
}
