import { counted, grouped, printable } from "../base/text.ts";
import { formatBytes, formatDuration } from "../base/units.ts";
import type { Progress } from "../results/reports.ts";
import { styleFor } from "./terminal.ts";

const CLEAR_LINE = "\r\u001b[2K";
/** Milliseconds before the first line and between lines. A terminal redraws one line; a log gets a few. */
const ON_TERMINAL = { first: 300, every: 100 };
const IN_LOG = { first: 2000, every: 5000 };
const PHASES = { search: "", traces: "finding counterexamples", liveness: "checking liveness" };

/** Shows how a long search is going, and each violation as it is found. A short search shows nothing. */
export class ProgressLine {
  private readonly stream: NodeJS.WriteStream;
  private readonly label: string;
  private readonly redraws: boolean;
  private readonly announced = new Set<string>();
  private readonly started = performance.now();
  private last: Progress | undefined;
  private threads = 1;

  constructor(stream: NodeJS.WriteStream, label: string) {
    this.stream = stream;
    this.label = label;
    this.redraws = stream.isTTY === true && process.env.TERM !== "dumb";
  }

  update(now: Progress): void {
    const { first, every } = this.redraws ? ON_TERMINAL : IN_LOG;
    this.threads = Math.max(this.threads, now.threads);
    if (now.milliseconds < first) return;
    const style = styleFor(this.stream);
    const fresh = now.violations.filter(({ id }) => !this.announced.has(id));
    for (const { id, steps } of fresh) {
      this.announced.add(id);
      this.write(`${style.red("✗")} ${printable(id)} is violated in ${counted(steps, "step")}\n`);
    }
    const { last } = this;
    if (last && fresh.length === 0 && now.milliseconds - last.milliseconds < every) return;
    const rate = (1000 * (now.states - (last?.states ?? 0))) / (now.milliseconds - (last?.milliseconds ?? 0));
    const parts = [
      printable(this.label),
      counted(now.states, "state"),
      PHASES[now.phase] || `${grouped(rate)}/s`,
      now.trace ? `step ${grouped(now.trace.step)} of ${grouped(now.trace.steps)}` : `depth ${grouped(now.depth)}`,
      formatBytes(process.memoryUsage.rss()),
      formatDuration(now.milliseconds),
    ];
    const text = parts.filter(Boolean).join(" · ");
    this.write(this.redraws ? style.dim(text.slice(0, (this.stream.columns || 80) - 1)) : `${text}\n`);
    this.last = now;
  }

  /** Replaces the live line with how long the search took. */
  finish(): void {
    if (this.last === undefined) return;
    const took = `${formatDuration(performance.now() - this.started)} on ${counted(this.threads, "thread")}`;
    const text = `${this.label ? `${printable(this.label)}: ` : ""}${took}, at most ${formatBytes(process.resourceUsage().maxRSS * 1024)}`;
    this.write(`${styleFor(this.stream).dim(text)}\n`);
  }

  private write(text: string): void {
    this.stream.write(this.redraws ? CLEAR_LINE + text : text);
  }
}
