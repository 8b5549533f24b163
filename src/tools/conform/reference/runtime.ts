import type { Harness } from "../adapter.ts";
import { type AdapterStep, type Request, type Result, STEPS } from "../protocol.ts";
import { type Fault, rewind } from "./faults.ts";
import { type Branches, history, type StoredBranch, update } from "./store.ts";

/** Ends an operation early, with a result. */
export class Halt extends Error {
  readonly result: Result;

  constructor(result: Result) {
    super(result.status);
    this.result = result;
  }
}

const refusal = (code: string, message: string) => new Halt({ status: "refused", code, message });

const GATE = STEPS.indexOf("pay");
const MAIN = "main";

/**
 * A small runtime that keeps the whole contract. A process claims a branch before it runs a step, writes only while
 * the claim is still its own, and records its intent before each effect. Every `#has` is a planted fault.
 */
export class ReferenceRuntime {
  readonly #request: Request;
  readonly #harness: Harness;
  readonly #branch: string;
  readonly #owner = `${process.pid}-${Math.random()}`;

  constructor(request: Request, harness: Harness) {
    this.#request = request;
    this.#harness = harness;
    this.#branch = ("branch" in request && request.branch) || MAIN;
  }

  async start(invalid: string | null): Promise<Result> {
    const isNew = this.#create(() => ({ next: 0, amount: null, answer: null }));
    return isNew ? this.#drive(invalid) : this.recover();
  }

  async resume(answer: string): Promise<Result> {
    const found = this.#change((branch) => {
      if (!branch.parked) return branch;
      Object.assign(branch, { parked: false, answer, claim: this.#claim() });
      return null;
    });
    if (!found) return this.#drive();
    const isRacing = found.next === GATE && found.answer !== null && isClaimed(found);
    if (isRacing && (this.#has("concurrent-consume") || this.#has("concurrent-consume-deduped"))) {
      await this.#harness.point("pay:answered");
      if (this.#has("concurrent-consume")) await this.#harness.effect("pay", answer);
      return { status: "done" };
    }
    if (found.next === STEPS.length && this.#has("double-consume"))
      await this.#harness.effect("pay", found.answer ?? "");
    throw refusal("answered", "The run is not waiting for an answer.");
  }

  async recover(): Promise<Result> {
    const { parked, next, answer } = this.#change((branch) => {
      if (branch.parked || branch.next === STEPS.length) return branch;
      if (isClaimed(branch)) throw refusal("busy", "Another process holds the run.");
      const hasCrashed = branch.claim !== null;
      if (hasCrashed && this.#has("no-recovery")) throw refusal("dead", "A crashed run cannot be continued.");
      if (hasCrashed) rewind(branch, (fault) => this.#has(fault));
      else if (branch.next === GATE && branch.answer === null) throw refusal("asked", "The run has already asked.");
      branch.claim = this.#claim();
      return branch;
    });
    if (parked) return { status: "parked", address: GATE };
    if (next === STEPS.length) return { status: "done" };
    if (this.#has("redeliver-effect") && next === GATE && answer === null) await this.#harness.effect("quote");
    return this.#drive();
  }

  async fork(answer: string): Promise<Result> {
    const isNew = this.#create(({ [MAIN]: main }) => {
      if (!main?.answer) throw refusal("missing", "There is no answered run to fork.");
      return { next: GATE, amount: main.amount, answer: this.#has("fork-ignored") ? main.answer : answer };
    });
    return isNew ? this.#drive() : this.recover();
  }

  inspect(): Result {
    const branches = history(this.#request.store.dir).flatMap((version) => Object.values(version));
    return { status: "inspected", amounts: branches.map((branch) => branch?.amount) };
  }

  resolve(step: AdapterStep, fired: boolean): Result {
    this.#change(({ effects }) => {
      effects[step] = fired ? "fired" : undefined;
    });
    return { status: "resolved" };
  }

  async #drive(invalid: string | null = null): Promise<Result> {
    const renewal = setInterval(() => this.#replaceClaim(() => this.#claim()), this.#request.leaseMs / 3);
    try {
      for (;;) {
        const { next, answer } = this.#write((branch) => branch);
        if (next === STEPS.length) return { status: "done" };
        const step = STEPS[next];
        await this.#harness.point(`${step}:enter`);
        if (step === "pay" && answer === null) return this.#park();
        if (step === "pay") await this.#harness.point("pay:answered");
        await this.#fire(step, step === "quote" ? undefined : (answer ?? undefined));
        this.#record(next, step === "quote" ? { amount: invalid ?? 100 } : {});
        await this.#harness.point(`${step}:recorded`);
      }
    } finally {
      clearInterval(renewal);
      this.#replaceClaim(() => null);
    }
  }

  #park(): Result {
    const save = () => this.#change((branch) => Object.assign(branch, { parked: true }));
    if (this.#has("volatile-interrupt")) this.#harness.defer(save);
    else save();
    return { status: "parked", address: GATE };
  }

  async #fire(step: AdapterStep, value: string | undefined): Promise<void> {
    const isDue = this.#write(({ effects }) => {
      const isInDoubt = effects[step] === "intended";
      if (isInDoubt && this.#request.settings.inDoubt === "hold") throw new Halt({ status: "in-doubt", step });
      effects[step] ??= "intended";
      return effects[step] === "intended" || this.#request.settings.lease === "unfenced";
    });
    if (isDue) await this.#harness.effect(step, value);
  }

  #record(index: number, output: Partial<StoredBranch>): void {
    this.#write((branch) => {
      Object.assign(branch, output, { next: index + 1 });
      branch.effects[STEPS[index]] = "fired";
      if (typeof branch.amount === "number" || this.#has("invalid-persist")) return;
      throw refusal("invalid", "amount must be a number.");
    });
  }

  /** Adds the branch, and gives whether it is new. */
  #create(originIn: (branches: Branches) => Pick<StoredBranch, "next" | "amount" | "answer">): boolean {
    return update(this.#request.store.dir, (branches) => {
      const origin = originIn(branches);
      if (branches[this.#branch]) return false;
      branches[this.#branch] = { ...origin, parked: false, effects: {}, claim: this.#claim() };
      return true;
    });
  }

  #claim(): StoredBranch["claim"] {
    const lasts = this.#request.settings.lease === "none" ? Number.MAX_SAFE_INTEGER / 2 : this.#request.leaseMs;
    return { owner: this.#owner, until: Date.now() + lasts };
  }

  /** Renews or gives up the claim, unless another process has taken it. */
  #replaceClaim(next: () => StoredBranch["claim"]): void {
    this.#change((branch) => {
      if (branch.claim?.owner === this.#owner) branch.claim = next();
    });
  }

  /** Changes the branch, but only while this process holds its claim. */
  #write<R>(change: (branch: StoredBranch) => R): R {
    return this.#change((branch) => {
      if (branch.claim?.owner === this.#owner || this.#request.settings.lease === "unfenced") return change(branch);
      throw refusal("fenced", "Another process has taken the run over.");
    });
  }

  #change<R>(change: (branch: StoredBranch) => R): R {
    return update(this.#request.store.dir, (branches) => {
      const branch = branches[this.#branch];
      if (!branch) throw refusal("missing", "There is no such run.");
      return change(branch);
    });
  }

  #has(fault: Fault): boolean {
    return this.#request.faults.includes(fault);
  }
}

function isClaimed({ claim }: StoredBranch): boolean {
  return claim !== null && claim.until > Date.now();
}
