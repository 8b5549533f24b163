// Real processes that run the workflow on a shared store, and the ledger in which their effects land.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import type { GuardErrorCode } from "../../src/entries/guard.ts";
import { packagePath } from "../../src/host/package.ts";
import type { Step } from "./workflow.ts";

export interface Setup {
  /** An SQLite file or a PostgreSQL URL. */
  where: string;
  ledger: string;
  lease?: number;
}

/** An answer, an input, or neither to recover. A process makes one call on a thread at a time. */
export interface Call {
  thread: string;
  answer?: string;
  input?: object;
  configurable?: object;
  /** Run it without the guard. */
  stock?: boolean;
  /** The nodes that have a static breakpoint before them. */
  interruptBefore?: Step[];
  /** "hold" waits for `go` with the event loop turning. "freeze" is SIGSTOP, until `thaw`. */
  stop?: { at: string; how: "kill" | "freeze" | "hold" };
}

export type Reply = "done" | "parked" | "killed" | GuardErrorCode | `error: ${string}`;

export type ToRacer =
  { type: "call"; call: Call } | { type: "go"; thread: string } | { type: "fuse"; points: number | null };
export type FromRacer = { type: "ready" | "stopped"; thread: string } | { type: "reply"; thread: string; reply: Reply };

export class Racer {
  readonly #child: ChildProcess;
  readonly #replies = new Map<string, (reply: Reply) => void>();
  readonly #stops = new Map<string, () => void>();
  readonly #closed: Promise<unknown>;
  #ending: Reply | null = null;

  private constructor(setup: Setup) {
    this.#child = fork(packagePath("dist/bench/guard/racer.js"), [JSON.stringify(setup)], { execArgv: [] });
    this.#child.on("message", (message: FromRacer) => {
      if (message.type === "stopped") this.#stops.get(message.thread)?.();
      if (message.type === "reply") this.#replies.get(message.thread)?.(message.reply);
    });
    this.#closed = once(this.#child, "close").then(([code, signal]) => {
      this.#ending = signal === "SIGKILL" ? "killed" : `error: the racer ended with ${signal ?? code}`;
      for (const reply of this.#replies.values()) reply(this.#ending);
    });
  }

  static async start(setup: Setup): Promise<Racer> {
    const racer = new Racer(setup);
    await Promise.race([once(racer.#child, "message"), racer.#closed]);
    if (racer.#ending) throw new Error(`A racer did not start: ${racer.#ending}`);
    return racer;
  }

  get isAlive(): boolean {
    return this.#ending === null;
  }

  call(call: Call): Promise<Reply> {
    if (this.#ending) return Promise.resolve(this.#ending);
    this.#send({ type: "call", call });
    return new Promise((reply) => this.#replies.set(call.thread, reply));
  }

  /** Resolves when the call on `thread` reaches its stop. */
  stopped(thread: string): Promise<void> {
    return new Promise((reached) => this.#stops.set(thread, reached));
  }

  go(thread: string): void {
    this.#send({ type: "go", thread });
  }

  thaw(): void {
    this.#child.kill("SIGCONT");
  }

  /** Has the process killed once it has passed that many more points, in whatever calls. Null puts the fuse out. */
  setFuse(points: number | null): void {
    this.#send({ type: "fuse", points });
  }

  async kill(): Promise<void> {
    this.#child.kill("SIGKILL");
    await this.#closed;
  }

  #send(message: ToRacer): void {
    // A process that has just died is reported by `close`.
    this.#child.send(message, () => {});
  }
}

export interface Entry {
  thread: string;
  step: Step;
  value: string;
  key: string | null;
}

export function readLedger(path: string): Entry[] {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line) as Entry);
}
