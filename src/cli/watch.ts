// The main thread's side of the watchdog: starting it, telling it how the command is going, and obeying it.

import { closeSync } from "node:fs";
import { workerScript } from "../host/package.ts";
import { canRedraw } from "../host/progress-line.ts";
import { Heartbeat, TICK_MILLISECONDS } from "../host/stalls/heartbeat.ts";
import { EXIT } from "./command.ts";

/** The process event by which the watchdog ends the command. */
export const STOP_EVENT = "rmc:stop";
/** Places in `Orders.flags`: a signal leads to a report; the result is being printed; the exit code is set. */
export const FLAG = { graceful: 0, printing: 1, finished: 2 } as const;

/** What the watchdog is started with. */
export interface Orders {
  readonly heartbeat: Int32Array;
  readonly flags: Int32Array;
  /** In milliseconds. */
  readonly maxTime?: number;
  readonly checkpoint?: string;
  /** Whether stderr is a terminal, which may show a progress line or hide its cursor. */
  readonly onTerminal: boolean;
}

const heartbeat = new Heartbeat();
const flags = new Int32Array(new SharedArrayBuffer(12));
let hasBegun = false;
let searches = 0;

export async function startWatchdog(limits: Pick<Orders, "maxTime" | "checkpoint">): Promise<void> {
  const { Worker } = await import("node:worker_threads");
  const orders: Orders = { ...limits, heartbeat: heartbeat.cells, flags, onTerminal: canRedraw() };
  process.on(STOP_EVENT, stop);
  new Worker(workerScript("watchdog"), {
    workerData: orders,
    // workers/watchdog.ts says why.
    execArgv: ["--expose-internals"],
    env: {},
    stdout: true,
    stderr: true,
    resourceLimits: { maxYoungGenerationSizeMb: 1 },
  })
    .on("error", ({ message }) => process.stderr.write(`An endless loop cannot be stopped in this run: ${message}\n`))
    .unref();
}

/** Starts the clock of `--max-time` again, for work that answers a signal with a report. Call the result at its end. */
export function beginGracefulWork(): () => void {
  heartbeat.start();
  Atomics.add(flags, FLAG.graceful, 1);
  if (!hasBegun) setInterval(() => searches === 0 && heartbeat.beat(), 2 * TICK_MILLISECONDS).unref();
  hasBegun = true;
  return () => void Atomics.sub(flags, FLAG.graceful, 1);
}

/** A search must show its own progress, because the event loop is idle while it waits for a thread that is stuck. */
export async function withOwnHeartbeat<T>(search: (beat: () => void) => Promise<T>): Promise<T> {
  searches++;
  try {
    return await search(() => heartbeat.beat());
  } finally {
    searches--;
  }
}

/** From here on, a wait in the system is a slow reader of the result, and no reason to end the process. */
export function beginPrinting(): void {
  Atomics.store(flags, FLAG.printing, 1);
}

/** The command has its exit code, and only its output or a handle that the model left open keeps the process. */
export function finishWatch(): void {
  Atomics.store(flags, FLAG.finished, 1);
}

function stop(): void {
  const hasResult = Atomics.load(flags, FLAG.finished) === 1 && process.stdout.writableLength === 0;
  // Otherwise Node adds "Waiting for the debugger to disconnect...", since the order came through the inspector.
  closeSync(2);
  process.removeAllListeners("exit").exit(hasResult ? process.exitCode : EXIT.inconclusive);
}
