import { assignments, printable } from "../../base/text.ts";
import { replaceProgress } from "../../host/progress-line.ts";
import { modelFrames, renderFrames } from "../../host/stalls/frames.ts";
import { GRACE_MILLISECONDS, Heartbeat, HeartbeatListener, TICK_MILLISECONDS } from "../../host/stalls/heartbeat.ts";
import { stacksOfThreads } from "../../host/stalls/stacks.ts";
import type { Bounds, GridPoint } from "./cell.ts";

/** Watches one check on another thread, and gives it up if the model's code keeps it past its time. */
export class CheckWatch {
  /** For the thread to beat. */
  readonly heartbeat = new Heartbeat().cells;
  private readonly listener = new HeartbeatListener(this.heartbeat);
  private readonly controller = new AbortController();
  private readonly check: GridPoint & Bounds;
  private readonly timer = setInterval(() => this.tick(), TICK_MILLISECONDS);
  private isLooking = false;

  constructor(check: GridPoint & Bounds) {
    this.check = check;
  }

  /** Aborts when the check is given up. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** If the check is stuck in the model's code, says where on stderr, and gives it up. */
  async giveUpIfStuck(): Promise<void> {
    if (this.isLooking || !this.listener.hasStarted || !this.listener.isStalled) return;
    this.isLooking = true;
    const frames = modelFrames((await stacksOfThreads()).get(this.listener.thread) ?? "");
    this.isLooking = frames.length > 0;
    if (frames.length === 0) return;
    const { faults, params } = this.check;
    const choices = [...faults, ...assignments(params)];
    const which = choices.length > 0 ? `the check with ${printable(choices.join(" "))}` : "the check";
    replaceProgress(`Stopped ${which}, in the model's code:\n${renderFrames(frames)}`);
    this.controller.abort();
  }

  end(): void {
    clearInterval(this.timer);
  }

  private tick(): void {
    this.listener.tick();
    const { maxTime = Number.POSITIVE_INFINITY } = this.check;
    if (this.listener.milliseconds > Number(maxTime) + GRACE_MILLISECONDS) void this.giveUpIfStuck();
  }
}
