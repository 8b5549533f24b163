import { RmcError } from "../../base/errors.ts";
import type { Child } from "./child.ts";
import type { Numbered } from "./messages.ts";
import type { Described, Op, Result } from "./protocol.ts";
import type { Event, Firing } from "./report.ts";

/** A result that lets a probe go on. Errors and unsupported operations are thrown instead. */
export type CallResult = Exclude<Result, { status: "error" | "unsupported" }> | Described;

/** The framework has no operation that the case needs. */
export class Unsupported extends Error {}

/** Gives null for an operation that the case can do without. */
export function ifSupported(operation: Promise<CallResult>): Promise<CallResult | null> {
  return operation.catch((error: unknown) => {
    if (error instanceof Unsupported) return null;
    throw error;
  });
}

/** Where calls write what happens. */
export interface CallLog {
  timeline: Event[];
  ledger: Firing[];
}

/** The results of an operation that drives the run, and those of each other one. */
const RUN_STATUSES = ["parked", "done", "refused", "in-doubt"];
const OTHER_STATUSES: Partial<Record<Op, string[]>> = {
  describe: ["described"],
  inspect: ["inspected", "refused"],
  resolve: ["resolved", "refused"],
};

/**
 * One operation in one process, which moves only when told to. It stops at places: each point by its name, each effect
 * at `STEP:firing` and `STEP:fired`, on either side of the ledger, and last at `result`.
 */
export class AdapterCall {
  readonly process: number;
  readonly op: Op;
  /** Every place reached so far. The process stands at the last. */
  readonly places: string[] = [];
  outcome: CallResult | null = null;
  readonly #child: Child;
  readonly #journal: CallLog;
  #message: Numbered | null = null;
  #paused = false;

  constructor(process: number, op: Op, child: Child, journal: CallLog) {
    this.process = process;
    this.op = op;
    this.#child = child;
    this.#journal = journal;
  }

  /** Runs on until it stands at `place` for the `nth` time. Gives false if it came to its result first. */
  async runTo(place: string, nth = 1): Promise<boolean> {
    while (this.places.at(-1) !== place || this.places.filter((seen) => seen === place).length < nth) {
      if (this.outcome) return false;
      await this.#advance();
    }
    return true;
  }

  /** Like `runTo`, for a place that any working adapter reaches. */
  async reach(place: string, nth = 1): Promise<void> {
    if (await this.runTo(place, nth)) return;
    throw await this.#child.failure(`gave "${said(this.outcome)}" without reaching ${place}`);
  }

  /** Runs to the result, and lets the process exit. */
  async finish(): Promise<CallResult> {
    while (!this.outcome) await this.#advance();
    this.#reply("go");
    await this.#child.exit();
    return this.outcome;
  }

  /** Keeps the process where it stands, alive and with its background work running. */
  hold(): void {
    this.#reply("wait");
    this.#pause("held");
  }

  /** Stops the process where it stands, so that it cannot renew a lease. */
  freeze(): void {
    this.#child.signal("SIGSTOP");
    this.#pause("frozen");
  }

  async kill(): Promise<void> {
    await this.#child.kill();
    this.log("killed", this.places.at(-1) ?? "");
  }

  log(kind: Event["kind"], detail: string): void {
    this.#journal.timeline.push({ process: this.process, op: this.op, kind, detail });
  }

  #pause(kind: "held" | "frozen"): void {
    this.#paused = true;
    this.log(kind, this.places.at(-1) ?? "");
  }

  #reply(type: "go" | "wait"): void {
    if (this.#message) this.#child.reply(type, this.#message.id);
  }

  async #advance(): Promise<void> {
    const last = this.#message;
    if (last?.type === "effect" && this.places.at(-1) === `${last.step}:firing`) {
      this.#journal.ledger.push({ step: last.step, value: last.value ?? null, process: this.process });
      this.log("effect", last.value ? `${last.step} ${last.value}` : last.step);
      this.places.push(`${last.step}:fired`);
      return;
    }
    if (this.#paused) {
      this.#paused = false;
      this.#child.signal("SIGCONT");
      this.log("released", "");
    }
    this.#reply("go");
    const message = await this.#child.next();
    this.#message = message;
    if (message.type === "point") {
      this.places.push(message.name);
      this.log("point", message.name);
    } else if (message.type === "effect") {
      this.places.push(`${message.step}:firing`);
    } else {
      await this.#accept(message);
    }
  }

  async #accept(result: Result | Described): Promise<void> {
    if (result.status === "error") {
      if (result.code === "not-installed") throw new RmcError("not-installed", result.message);
      throw await this.#child.failure(`failed: ${result.message.slice(0, 2000)}`);
    }
    if (result.status === "unsupported") {
      await this.#child.kill();
      throw new Unsupported(result.message);
    }
    if (!(OTHER_STATUSES[this.op] ?? RUN_STATUSES).includes(result.status)) {
      throw await this.#child.failure(`gave "${result.status}", which is no result of this operation`);
    }
    this.outcome = result;
    this.places.push("result");
    this.log("result", said(result));
  }
}

/** An outcome in a few words. */
export function said(outcome: CallResult | null): string {
  if (outcome?.status === "refused") return `refused: ${outcome.message.trim().replace(/\s+/g, " ").slice(0, 160)}`;
  if (outcome?.status === "in-doubt") return `${outcome.step} is in doubt`;
  return outcome?.status ?? "nothing";
}
