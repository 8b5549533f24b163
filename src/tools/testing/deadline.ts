// Waits for a driver, but not for ever.
import { setImmediate } from "node:timers/promises";
import type { StopReason } from "../../results/reports.ts";

/** Ends a run from outside. `pending` says whether a call to the driver was still under way. */
export class Stopped {
  readonly reason: Extract<StopReason, "max-time" | "interrupted">;
  readonly pending: boolean;

  constructor(reason: Stopped["reason"], pending: boolean) {
    this.reason = reason;
    this.pending = pending;
  }
}

/** A call is still under way, and the process has nothing left to do that could finish it. */
export class Abandoned {}

/** Milliseconds between turns of the event loop, in which a signal can arrive. */
const SLICE = 50;
/** A timer with a longer delay fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** Tests that run side by side share one listener, since Node complains of more than ten. */
const open = new Set<Deadline>();

export class Deadline {
  private readonly endsAt: number;
  private readonly signal: AbortSignal | undefined;
  private readonly timer: NodeJS.Timeout | undefined;
  private nextTurn = 0;
  private giveUp: ((why: Stopped | Abandoned) => void) | undefined;
  private isLate = false;

  /** Call `close` when done. */
  constructor(milliseconds: number, signal: AbortSignal | undefined) {
    this.endsAt = performance.now() + milliseconds;
    this.signal = signal;
    this.timer = milliseconds <= LONGEST_TIMER ? setTimeout(this.onTimeout, milliseconds) : undefined;
    signal?.addEventListener("abort", this.onAbort);
    if (open.add(this).size === 1) process.on("beforeExit", Deadline.onIdle);
  }

  /** Throws `Stopped` if it is time to. */
  check(): void {
    if (this.signal?.aborted) throw new Stopped("interrupted", false);
    if (this.isLate || performance.now() > this.endsAt) throw new Stopped("max-time", false);
  }

  /** The result of a call to the driver. Throws what the call throws, `Stopped` or `Abandoned`. */
  async call(code: () => unknown): Promise<unknown> {
    if (this.signal && performance.now() > this.nextTurn) {
      await setImmediate();
      this.nextTurn = performance.now() + SLICE;
    }
    this.check();
    return new Promise((resolve, reject) => {
      this.giveUp = reject;
      Promise.resolve(code()).then(resolve, reject);
    });
  }

  close(): void {
    clearTimeout(this.timer);
    this.signal?.removeEventListener("abort", this.onAbort);
    open.delete(this);
    if (open.size === 0) process.off("beforeExit", Deadline.onIdle);
  }

  private readonly onTimeout = (): void => {
    this.isLate = true;
    this.giveUp?.(new Stopped("max-time", true));
  };

  /** A driver may abort the signal itself, and then return. The turn of the event loop lets it. */
  private readonly onAbort = (): void => {
    const { giveUp } = this;
    setImmediate().then(() => giveUp?.(new Stopped("interrupted", true)));
  };

  /** The turn of the event loop makes Node announce its next idle moment too, instead of exiting. */
  private static async onIdle(): Promise<void> {
    const waiting = [...open].map(({ giveUp }) => giveUp);
    await setImmediate();
    for (const giveUp of waiting) giveUp?.(new Abandoned());
  }
}
