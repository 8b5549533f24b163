// What the progress line says of a search and of a sweep. Short work shows nothing.
import { counted, grouped, printable } from "../base/text.ts";
import { formatBytes, formatDuration } from "../base/units.ts";
import { canRedraw, replaceProgress, showProgress } from "../host/progress-line.ts";
import type { Progress } from "../results/reports.ts";
import { styleFor } from "./terminal.ts";

/** Milliseconds before the first line and between lines. */
const ON_TERMINAL = { first: 300, every: 100 };
const IN_LOG = { first: 2000, every: 5000 };
const PATIENCE_MILLISECONDS = 4000;
/** The report has them all. */
const MOST_ANNOUNCED = 10;
const PHASES = {
  search: "",
  audit: "running the code again",
  traces: "finding counterexamples",
  liveness: "checking liveness",
};

/** `finish` takes the line away. */
interface Meter<T> {
  update(now: T): void;
  finish(): void;
}

/** Shows each violation as it is found, and at the end how long the search took. */
export function searchProgress(label: string): Meter<Progress> {
  const { first, every } = canRedraw() ? ON_TERMINAL : IN_LOG;
  const style = styleFor(process.stderr);
  const announced = new Set<string>();
  const started = performance.now();
  let last: Progress | undefined;
  let threads = 1;
  return {
    update(now) {
      threads = Math.max(threads, now.threads);
      if (now.milliseconds < first) return;
      const fresh = now.violations.filter(({ id }) => !announced.has(id)).slice(0, MOST_ANNOUNCED - announced.size);
      for (const { id, steps } of fresh) {
        announced.add(id);
        replaceProgress(`${style.red("✗")} ${printable(id)} is violated in ${counted(steps, "step")}`);
      }
      if (last && fresh.length === 0 && now.milliseconds - last.milliseconds < every) return;
      const rate = (1000 * (now.states - (last?.states ?? 0))) / (now.milliseconds - (last?.milliseconds ?? 0));
      const parts = [
        printable(label),
        counted(now.states, "state"),
        now.runs === undefined ? "" : counted(now.runs, "real run"),
        PHASES[now.phase] || `${grouped(rate)}/s`,
        now.trace ? `step ${grouped(now.trace.step)} of ${grouped(now.trace.steps)}` : `depth ${grouped(now.depth)}`,
        formatBytes(process.memoryUsage.rss()),
        formatDuration(now.milliseconds),
      ];
      showProgress(parts.filter(Boolean), style.dim);
      last = now;
    },
    finish() {
      if (last === undefined) return;
      const took = `${formatDuration(performance.now() - started)} on ${counted(threads, "thread")}`;
      const memory = formatBytes(process.resourceUsage().maxRSS * 1024);
      replaceProgress(style.dim(`${label && `${printable(label)}: `}${took}, at most ${memory}`));
    },
  };
}

/** Counts the checks that are done. `hint` is shown once, if no result comes for a while. */
export function sweepProgress(total: number, hint?: string): Meter<void> {
  const started = performance.now();
  let [done, lastResultAt, unsaid] = [0, started, hint];
  const show = (): void => {
    if (unsaid && performance.now() - lastResultAt > PATIENCE_MILLISECONDS) {
      replaceProgress(unsaid);
      unsaid = undefined;
    }
    showProgress([`${grouped(done)} of ${counted(total, "check")}`, formatDuration(performance.now() - started)]);
  };
  const timer = setInterval(show, canRedraw() ? ON_TERMINAL.first : IN_LOG.every);
  return {
    update() {
      done++;
      lastResultAt = performance.now();
    },
    finish() {
      clearInterval(timer);
      replaceProgress();
    },
  };
}
