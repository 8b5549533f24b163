import { counted, grouped } from "../../base/text.ts";
import { formatDuration } from "../../base/units.ts";

const CLEAR_LINE = "\r\u001b[2K";
const EVERY_MILLISECONDS = { onTerminal: 250, inLog: 5000 };
const PATIENCE_MILLISECONDS = 4000;

/** Shows how many checks are done. A terminal redraws one line, a log gets a few, and a short sweep shows nothing. */
export class SweepProgress {
  private readonly stream: NodeJS.WriteStream;
  private readonly redraws: boolean;
  private readonly timer: NodeJS.Timeout;
  private done = 0;
  private lastResultAt = performance.now();

  /** `hint` is shown once, if no result comes for a while. */
  constructor(stream: NodeJS.WriteStream, total: number, hint?: string) {
    this.stream = stream;
    this.redraws = stream.isTTY === true && process.env.TERM !== "dumb";
    const started = performance.now();
    let unsaid = hint;
    const show = (): void => {
      const now = performance.now();
      const line = `${grouped(this.done)} of ${counted(total, "check")} · ${formatDuration(now - started)}`;
      if (this.redraws) stream.write(CLEAR_LINE);
      if (unsaid && now - this.lastResultAt > PATIENCE_MILLISECONDS) {
        stream.write(`${unsaid}\n`);
        unsaid = undefined;
      }
      stream.write(this.redraws ? line : `${line}\n`);
    };
    this.timer = setInterval(show, EVERY_MILLISECONDS[this.redraws ? "onTerminal" : "inLog"]);
  }

  advance(): void {
    this.done++;
    this.lastResultAt = performance.now();
  }

  finish(): void {
    clearInterval(this.timer);
    if (this.redraws) this.stream.write(CLEAR_LINE);
  }
}
