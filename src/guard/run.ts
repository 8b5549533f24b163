import { randomUUID } from "node:crypto";
import { messageOf } from "../base/errors.ts";
import { Attempt } from "./attempt.ts";
import type { Claim } from "./claim.ts";
import { mayCommit } from "./core/order.ts";
import { anchor, type CallOutcome, fenced, ROOT, release } from "./core/run.ts";
import { type EffectCall, Effects } from "./effect.ts";
import type { EffectFunction, EffectOptions } from "./effect-options.ts";
import { badUsage, GuardError } from "./errors.ts";
import { Journal } from "./journal.ts";
import type { Json } from "./json.ts";

/** A run, as the caller that holds its claim sees it. */
export interface GuardedRun<State> {
  /** The state of the last checkpoint; undefined before the first. */
  readonly state: State | undefined;
  /** The question that the run waits on, if it has no answer yet. Until it has, the run cannot go on. */
  readonly question: string | undefined;
  /** The answer to the last checkpoint's question; undefined once the next checkpoint is committed. */
  readonly answer: unknown;
  /** What `send` brought, in that call or its recovery; undefined once the next checkpoint is committed. */
  readonly input: unknown;
  /** Validates `state` and stores it as the next checkpoint. It must be JSON. */
  commit(state: State): Promise<void>;
  /** Commits `state` as a checkpoint that waits for an answer, and gives the id of its question. */
  ask(state: State): Promise<string>;
  /** Runs `fn` at most once between this checkpoint and the next, and gives its recorded result, as JSON. */
  effect<T>(name: string, fn: EffectFunction<T>, options?: EffectOptions): Promise<Json<T>>;
}

export interface RunCheckpoint {
  /** Encoded. An input can be carried out on a run that has no state. */
  readonly state?: string;
  readonly asks: boolean;
}

export const checkpointKey = (id: string): string => `checkpoint:${id}`;

export function decode<T>(text: string | undefined): T | undefined {
  return text === undefined ? undefined : (JSON.parse(text) as T);
}

export function encode(value: unknown, what: string): string {
  let reason = `it is ${typeof value}`;
  try {
    const text = JSON.stringify(value);
    if (text !== undefined) return text;
  } catch (error) {
    reason = messageOf(error);
  }
  throw badUsage(`${what} must be JSON, but ${reason}.`);
}

/** With no framework, a step is one task. */
function attemptAt(journal: Journal): Attempt {
  return new Attempt({ task: journal.step, checkpoint: journal.step, call: null }, journal);
}

export class RunInProgress<State> implements GuardedRun<State> {
  state: State | undefined;
  readonly #claim: Claim;
  readonly #effects: Effects;
  #head: string;
  #checkpoint: RunCheckpoint;
  #answer: string | undefined;
  #input: string | undefined;
  /** Whether it finishes a call that had begun an effect. */
  readonly #isRecovery: boolean;
  #attempt: Attempt;
  #commit: Promise<unknown> | null = null;

  constructor(claim: Claim, checkpoint: RunCheckpoint | undefined, journal: Journal) {
    const { call } = claim.run;
    this.state = decode<State>(checkpoint?.state);
    this.#claim = claim;
    this.#effects = new Effects(claim);
    this.#head = claim.run.anchors[ROOT];
    this.#checkpoint = checkpoint ?? { asks: false };
    this.#answer = call?.answers[this.#head]?.value;
    this.#input = call?.payload ?? undefined;
    this.#isRecovery = call?.acted ?? false;
    this.#attempt = attemptAt(journal);
  }

  get question(): string | undefined {
    return this.#checkpoint.asks && this.#answer === undefined ? this.#head : undefined;
  }

  get answer(): unknown {
    return decode(this.#answer);
  }

  get input(): unknown {
    return decode(this.#input);
  }

  async commit(state: State): Promise<void> {
    await this.#append({ state: encode(state, "The state"), asks: false });
  }

  async ask(state: State): Promise<string> {
    return this.#append({ state: encode(state, "The state"), asks: true });
  }

  async effect<T>(...call: EffectCall<T>): Promise<Json<T>> {
    this.#checkMayAct();
    const head = this.#head;
    const site = { attempt: this.#attempt, step: head, anchors: async () => ({ [ROOT]: head }) };
    return this.#effects.run(site, call);
  }

  /** Call it once the work has returned. It throws unless the run may be left as it stands. */
  async finish(): Promise<void> {
    await this.#commit;
    // Each input gets a step of its own, and so do the keys of its effects.
    if (this.#input !== undefined) await this.#append(this.#checkpoint);
    const objection = this.#effects.objection(this.#attempt);
    // Work need not replay a step that an earlier call finished without a checkpoint.
    const isExcused = objection?.code === "diverged" && !this.#attempt.fault && !this.#isRecovery;
    if (objection && !isExcused) throw objection;
  }

  /** Gives up the claim, once no commit and no effect is under way. */
  async release(outcome: CallOutcome): Promise<void> {
    await this.#commit?.catch(() => {});
    const claim = this.#claim;
    this.#attempt.end(outcome === "finished" ? "returned" : "failed");
    // An answer or an input stays claimed until a checkpoint has moved past it, and after that it cannot be void.
    const isPending = this.#answer !== undefined || this.#input !== undefined;
    const ending = outcome === (isPending ? "finished" : "invalid") ? "failed" : outcome;
    const standing = this.#checkpoint.asks ? "waiting" : "finished";
    await this.#effects.whenIdle(() =>
      claim.end((run) => release({ ...run, standing }, claim.owner, ending, run.anchors)),
    );
  }

  async #append(checkpoint: RunCheckpoint): Promise<string> {
    this.#checkMayAct();
    const objection = this.#effects.objection(this.#attempt);
    if (objection) throw objection;
    const stored = this.#store(checkpoint);
    this.#commit = stored;
    try {
      return await stored;
    } finally {
      this.#commit = null;
    }
  }

  async #store(checkpoint: RunCheckpoint): Promise<string> {
    const claim = this.#claim;
    const id = randomUUID();
    // What is checked is what recovery will read: NaN, for one, has become null.
    if (checkpoint !== this.#checkpoint) await claim.settings.validate?.(decode(checkpoint.state));
    await claim.change(
      (run) => fenced(run, claim.owner) ?? mayCommit(run.anchors[ROOT], this.#head) ?? anchor(run, { [ROOT]: id }),
      { entries: [[checkpointKey(id), JSON.stringify(checkpoint)]], durable: true },
    );
    this.state = decode<State>(checkpoint.state);
    this.#head = id;
    this.#checkpoint = checkpoint;
    this.#answer = undefined;
    this.#input = undefined;
    this.#attempt.end("returned");
    this.#attempt = attemptAt(new Journal(claim, id));
    return id;
  }

  #checkMayAct(): void {
    this.#claim.checkOpen();
    if (this.#commit) throw new GuardError("out-of-order", "A checkpoint is still being committed. Await it first.");
    if (this.question !== undefined) {
      throw badUsage("The run waits for an answer. While run.question is set, return from the work.");
    }
  }
}
