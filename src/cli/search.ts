import type { Checkable } from "../model/family.ts";
import { type CheckOptions, check } from "../node/check.ts";
import type { Progress, Report } from "../report/report.ts";
import { printable } from "../report/style.ts";
import { ProgressLine } from "./progress.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
/** npm passes a terminal's Ctrl-C on to its child, which has had it already. Only a later signal is a second one. */
const ECHO_MILLISECONDS = 500;

/** Runs `work` with a signal that Ctrl-C or SIGTERM aborts. A second one ends the process at once. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let firstAt = 0;
  const onSignal = (name: NodeJS.Signals): void => {
    if (!controller.signal.aborted) {
      firstAt = performance.now();
      controller.abort();
    } else if (performance.now() - firstAt > ECHO_MILLISECONDS) {
      process.off(name, onSignal).kill(process.pid, name);
    }
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  try {
    return await work(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, onSignal);
  }
}

/** A check with its progress on stderr. Ctrl-C ends it with a report of what is known. */
export async function watchedCheck(subject: Checkable, options: CheckOptions, label = ""): Promise<Report> {
  const line = new ProgressLine(process.stderr, label);
  const onProgress = (now: Progress): void => line.update(now);
  const report = await interruptible((signal) => check(subject, { signal, onProgress, ...options })).finally(() =>
    line.finish(),
  );
  if (options.checkpoint !== undefined && !report.complete) {
    const how = report.stoppedBy === "interrupted" || report.stoppedBy === "max-time" ? "" : ", with a higher limit,";
    process.stderr.write(`Saved in ${printable(options.checkpoint)}. Run the same command${how} to go on.\n`);
  }
  return report;
}
