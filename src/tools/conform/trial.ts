import { setTimeout as delay } from "node:timers/promises";
import type PQueue from "p-queue";
import { AdapterCall, type CallLog, type CallResult, ifSupported, said } from "./call.ts";
import { AdapterFailure } from "./child.ts";
import { type AdapterStep, type Description, type Op, type Operations, STEPS } from "./protocol.ts";
import type { Breakage, Event, FindingCode, Firing } from "./report.ts";
import { type Rig, SHORT_LEASE_MS, type SpawnOptions, type StoreLocation, type Workspace } from "./sandbox.ts";

/** The answer that the run's main branch is given. */
export const ANSWER = "A";
export const ANSWERING = { answer: ANSWER, address: null };

/** How many leases a recovery waits out before it gives up. */
const LEASES_WAITED = 3;

/** How many calls may be spent on getting a run to finish. */
const MAX_CALLS = 10;

/** A kill or a freeze, and how far the run had come. */
export interface Strike {
  /** The length of the timeline at that moment. */
  at: number;
  /** The steps that the run had left behind, which must not run again. */
  recorded: readonly AdapterStep[];
  /** The step whose effect had fired, but could not yet have been recorded. */
  window: AdapterStep | null;
  whileParked: boolean;
}

/** What the trials of one run share. */
export interface Testbed {
  rig: Rig;
  description: Description;
  /** Limits how many of them run at once. */
  slots: PQueue;
}

/** One run of the workflow: the moves that probes are written in, and the record that they are judged by. */
export class Trial implements CallLog {
  readonly timeline: Event[] = [];
  readonly ledger: Firing[] = [];
  readonly calls: AdapterCall[] = [];
  readonly findings: Breakage[] = [];
  readonly testbed: Testbed;
  readonly sandbox: Workspace;
  /** The store that the next process gets. */
  store: StoreLocation;
  /** Names the pause, once the run has parked. */
  address: unknown = null;
  strike: Strike | null = null;

  constructor(testbed: Testbed, sandbox: Workspace, store: StoreLocation) {
    this.testbed = testbed;
    this.sandbox = sandbox;
    this.store = store;
  }

  /** Starts a process and brings it to `ready`. */
  async open<O extends Op>(op: O, fields: Operations[O], options?: SpawnOptions): Promise<AdapterCall> {
    const call = new AdapterCall(this.calls.length + 1, op, this.sandbox.spawn(op, fields, this.store, options), this);
    this.calls.push(call);
    call.log("request", wordsFor(fields));
    await call.reach("ready");
    return call;
  }

  /** Performs one operation from beginning to end. */
  async perform<O extends Op>(op: O, fields: Operations[O]): Promise<CallResult> {
    return (await this.open(op, fields)).finish();
  }

  start(): Promise<CallResult> {
    return this.perform("start", { invalid: null });
  }

  resume(): Promise<CallResult> {
    return this.perform("resume", ANSWERING);
  }

  recover(branch: string | null = null): Promise<CallResult> {
    return this.perform("recover", { branch });
  }

  /** Starts the run, which must then wait for its answer. */
  async park(): Promise<void> {
    const outcome = await this.start();
    if (outcome.status !== "parked") throw new AdapterFailure(`A new run should park, but gave "${said(outcome)}"`);
    this.address = outcome.address ?? null;
    this.expectUnpaid();
  }

  /** For a moment at which no answer has been sent. */
  expectUnpaid(): void {
    if (this.count("pay") > 0) this.find("unapproved", "pay fired before any answer was sent");
  }

  /** Starts the run and answers it, after which it must be finished. */
  async complete(): Promise<void> {
    await this.park();
    const outcome = await this.resume();
    if (outcome.status !== "done") throw new AdapterFailure(`An answered run should end, but gave "${said(outcome)}"`);
  }

  /** Takes a new run to the beginning of `op`, and gives the process that performs it. */
  async begin(op: "start" | "resume", options?: SpawnOptions): Promise<AdapterCall> {
    if (op === "start") return this.open(op, { invalid: null }, options);
    await this.park();
    return this.open(op, ANSWERING, options);
  }

  /** Kills a new run at `place`, and waits until its claim, if any, has lapsed. */
  async crash(op: "start" | "resume", place: string, nth = 1): Promise<void> {
    const call = await this.begin(op, { doomed: true });
    await call.reach(place, nth);
    await this.kill(call);
  }

  async kill(call: AdapterCall): Promise<void> {
    await call.kill();
    await this.#struck(call);
  }

  /** With no lease to lapse, a frozen process is only a slow one. Holding it keeps it out of open transactions. */
  async freeze(call: AdapterCall): Promise<void> {
    if (this.testbed.description.lease) call.freeze();
    else call.hold();
    await this.#struck(call);
  }

  /** Does what a careful caller and an operator would do after `first`, for as long as that can help. */
  async pursue(first: CallResult, branch: string | null = null): Promise<CallResult> {
    let outcome = first;
    let waits = 1;
    const tried = new Set<string>();
    const once = (remedy: string) => !tried.has(remedy) && tried.add(remedy);
    for (let calls = 0; calls < MAX_CALLS; calls++) {
      const code = outcome.status === "refused" ? outcome.code : null;
      // A run may go missing only if no caller was ever told that it had parked.
      const hasParked = this.calls.some((call) => call.outcome?.status === "parked");
      if (outcome.status === "parked" && once("resume")) {
        outcome = await this.resume();
      } else if (outcome.status === "in-doubt" && once(outcome.step)) {
        const { step } = outcome;
        // The operator asks the receiver, which here is the ledger.
        const fired = this.ledger.some((firing) => firing.step === step && firing.process >= this.#branchStart(branch));
        const resolution = await ifSupported(this.perform("resolve", { step, fired, branch }));
        if (resolution?.status !== "resolved") break;
        // The answer that led to the doubt may not have been stored.
        tried.delete("resume");
        outcome = await this.recover(branch);
      } else if (code === "missing" && !hasParked && once("start")) {
        outcome = await this.start();
      } else if (code === "busy" && this.testbed.description.lease && waits++ < LEASES_WAITED) {
        await this.#outlastLease();
        outcome = await this.recover(branch);
      } else break;
    }
    return outcome;
  }

  /** Like `pursue`, where the run must finish. */
  async finish(first: CallResult, branch: string | null = null): Promise<void> {
    const outcome = await this.pursue(first, branch);
    if (outcome.status !== "done") this.find("stuck", `the run cannot finish (${said(outcome)})`);
  }

  find(code: FindingCode, message: string): void {
    this.findings.push({ code, message });
  }

  count(step: AdapterStep): number {
    return this.ledger.filter((firing) => firing.step === step).length;
  }

  #branchStart(branch: string | null): number {
    return branch === null ? 0 : (this.calls.findLast((call) => call.op === "fork")?.process ?? 0);
  }

  async #struck(call: AdapterCall): Promise<void> {
    const farthest = (places: string[]) =>
      STEPS.findLastIndex((step) => places.some((at) => at.startsWith(`${step}:`)));
    const own = farthest(call.places);
    const reached = own >= 0 ? own : farthest(this.calls.flatMap((each) => each.places));
    const step = STEPS[reached];
    const isRecorded = call.places.includes(`${step}:recorded`) || call.outcome?.status === "done";
    this.strike = {
      at: this.timeline.length,
      recorded: STEPS.slice(0, Math.max(0, isRecorded ? reached + 1 : reached)),
      window: !isRecorded && call.places.includes(`${step}:fired`) ? step : null,
      whileParked: call.outcome?.status === "parked",
    };
    await this.#outlastLease();
  }

  async #outlastLease(): Promise<void> {
    const { description, slots, rig } = this.testbed;
    const { lease } = description;
    if (!lease) return;
    // A renewal may have been on its way to the store, and the store's clock may be coarser than ours.
    const milliseconds = (lease === "adjustable" ? SHORT_LEASE_MS : lease) * 1.05 + 100;
    // The wait needs no processor, so another case may run meanwhile. This one then takes the next free slot back.
    slots.concurrency++;
    await delay(milliseconds, null, { signal: rig.signal }).finally(() =>
      slots.add(() => slots.concurrency--, { priority: 1 }),
    );
  }
}

/** The part of a request that tells it from others of its kind. */
function wordsFor(fields: Partial<Operations["start"] & Operations["resume"] & Operations["resolve"]>): string {
  if (fields.step) return `${fields.step} as ${fields.fired ? "fired" : "not fired"}`;
  if (fields.invalid) return "with invalid state";
  return [fields.answer, fields.address && !fields.branch && "to its checkpoint"].filter(Boolean).join(" ");
}
