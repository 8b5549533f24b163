// Ends a command that cannot end itself, because the model's code does not return. It runs on a thread of its own.

import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { printable } from "../base/text.ts";
import { CLEAR_LINE } from "../host/progress-line.ts";
import { modelFrames, renderFrames } from "../host/stalls/frames.ts";
import { GRACE_MILLISECONDS, HeartbeatListener, TICK_MILLISECONDS } from "../host/stalls/heartbeat.ts";
import { interruptMainThread, stacksOfThreads } from "../host/stalls/stacks.ts";
import { FLAG, type Orders, STOP_EVENT } from "./watch.ts";

const CAUSES = { SIGINT: "Ctrl-C", SIGTERM: "SIGTERM" } as const;
/** npm passes a terminal's Ctrl-C on to its child, which has had it already. Only a later signal is surely a second. */
const ECHO_MILLISECONDS = 500;
/** How long rmc's own code has for its report after SIGTERM. */
const WIND_DOWN_MILLISECONDS = 700;
/** How long a wait may last in which no code of the model shows: a slow import, or a long garbage collection. */
const PATIENCE_MILLISECONDS = 3000;
/** Writing a large save to disk is such a wait too. */
const SAVING_MILLISECONDS = 120_000;
/** From the order to exit until SIGKILL. */
const EXIT_MILLISECONDS = 2000;
const CLEAR_LINE_AND_SHOW_CURSOR = `${CLEAR_LINE}\u001b[?25h`;

/** What the process is doing. */
interface Activity {
  /** The model's calls, if any thread is in its code. */
  readonly frames: readonly string[];
  /** Whether, failing that, a thread is out of reach, in native code or in a system call. */
  readonly isBlocked: boolean;
}

/** A signal that rmc is still answering. */
interface Request {
  readonly cause: string;
  readonly at: number;
  /** Whether it is more than a single Ctrl-C, which waits for a slow action. */
  readonly insists: boolean;
}

export class Watchdog {
  private readonly orders: Orders;
  private readonly heartbeat: HeartbeatListener;
  private request: Request | undefined;
  private blockedSince: number | undefined;
  private hasAdvised = false;
  private isStopping = false;

  constructor(orders: Orders) {
    this.orders = orders;
    this.heartbeat = new HeartbeatListener(orders.heartbeat);
  }

  async run(): Promise<void> {
    for (;;) {
      await sleep(TICK_MILLISECONDS);
      this.heartbeat.tick();
      if (this.heartbeat.isStalled) await this.lookIntoStall();
      else this.blockedSince = undefined;
    }
  }

  async onSignal(name: keyof typeof CAUSES): Promise<void> {
    const { request: earlier } = this;
    const [cause, now] = [CAUSES[name], performance.now()];
    const mustWait = earlier ? now - earlier.at < ECHO_MILLISECONDS : this.isSet("graceful");
    if (!mustWait) return this.stop(cause, await look());
    this.request = { cause, at: earlier?.at ?? now, insists: name === "SIGTERM" || earlier !== undefined };
    if (name !== "SIGTERM" || this.orders.checkpoint !== undefined) return;
    await sleep(WIND_DOWN_MILLISECONDS);
    return this.stop(cause, await look());
  }

  /** rmc's own code is left to finish, since it is saving the search or making the report. */
  private async lookIntoStall(): Promise<void> {
    const { request, heartbeat } = this;
    const isUnanswered = request !== undefined && performance.now() - request.at > GRACE_MILLISECONDS;
    const isOverdue = heartbeat.milliseconds > (this.orders.maxTime ?? Number.POSITIVE_INFINITY) + GRACE_MILLISECONDS;
    const cause = isUnanswered && request.insists ? request.cause : isOverdue ? "--max-time" : undefined;
    if (cause === undefined && (!isUnanswered || this.hasAdvised)) return;

    const activity = await look();
    if (cause !== undefined) {
      if (activity.frames.length > 0 || this.hasWaitedTooLong(activity)) this.stop(cause, activity);
    } else if (activity.frames.length > 0) {
      this.hasAdvised = true;
      this.say(
        `Waiting for the model's code to return:\n${renderFrames(activity.frames)}\nPress Ctrl-C again to quit.`,
      );
    }
  }

  private hasWaitedTooLong({ isBlocked }: Activity): boolean {
    if (this.isSet("printing")) return false;
    if (!this.heartbeat.hasStarted) return this.heartbeat.milliseconds > PATIENCE_MILLISECONDS;
    this.blockedSince = isBlocked ? (this.blockedSince ?? performance.now()) : undefined;
    const patience = this.orders.checkpoint === undefined ? PATIENCE_MILLISECONDS : SAVING_MILLISECONDS;
    return this.blockedSince !== undefined && performance.now() - this.blockedSince > patience;
  }

  private stop(cause: string, activity: Activity): void {
    if (this.isStopping) return;
    if (!this.isSet("finished")) this.say(this.farewell(cause, activity));
    this.isStopping = true;
    const kill = (): void => void process.kill(process.pid, "SIGKILL");
    // An orderly exit needs the main thread, which then waits for every other.
    if (activity.isBlocked) kill();
    interruptMainThread(`process.emit("${STOP_EVENT}")`);
    setTimeout(kill, EXIT_MILLISECONDS);
  }

  private farewell(cause: string, { frames, isBlocked }: Activity): string {
    const { checkpoint, maxTime } = this.orders;
    const stopped = `Inconclusive: stopped by ${cause}`;
    const lines = [`${stopped}.`];
    if (frames.length > 0) lines[0] = `${stopped}, in the model's code:\n${renderFrames(frames)}`;
    else if (isBlocked) lines[0] = `${stopped}, in a system call or in native code.`;
    else if (maxTime !== undefined && !this.heartbeat.hasStarted) lines[0] = `${stopped}, while the model was loading.`;
    if (frames.length > 0 && this.heartbeat.isStalled)
      lines.push("Look there for an endless loop, or for a slow call.");
    if (checkpoint !== undefined) lines.push(`Any earlier save in ${printable(checkpoint)} still stands.`);
    return lines.join("\n");
  }

  /** A worker's `process.stderr` goes through the main thread, which may be the one that is stuck. */
  private say(text: string): void {
    if (this.isStopping) return;
    try {
      writeSync(2, `${this.orders.onTerminal ? CLEAR_LINE_AND_SHOW_CURSOR : ""}${text}\n`);
    } catch {
      // With nobody to read it, the process must end all the same.
    }
  }

  private isSet(flag: keyof typeof FLAG): boolean {
    return Atomics.load(this.orders.flags, FLAG[flag]) > 0;
  }
}

async function look(): Promise<Activity> {
  const stacks = [...(await stacksOfThreads()).values()];
  const frames = stacks.map((stack) => modelFrames(stack ?? "")).find(({ length }) => length > 0) ?? [];
  return { frames, isBlocked: frames.length === 0 && stacks.includes(undefined) };
}
