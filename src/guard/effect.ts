import { setTimeout as sleep } from "node:timers/promises";
import type { Claim } from "./claim.ts";
import { begin, close, type Effect, mayFire, retract } from "./core/effects.ts";
import { mayFinish } from "./core/order.ts";
import { type Anchors, type Intent, isRefusal } from "./core/run.ts";
import { allowed, GuardError, refusalError } from "./errors.ts";
import { checkKeys, checkName, type Duration, digestOf, milliseconds } from "./options.ts";

export interface EffectOptions {
  /**
   * Declares that the receiver acts once for each key, and for how long it remembers a key. Within that time, an
   * attempt whose outcome is unknown is made again with the same key.
   */
  idempotentFor?: Duration;
  /** Picks out errors which prove that the receiver did nothing. After any other, the outcome counts as unknown. */
  didNotHappen?: (error: unknown) => boolean;
}

/** `key` is the same for every attempt at one effect. `token` grows with each claim on the run. */
export type EffectFunction<T> = (key: string, claim: { token: number }) => T | Promise<T>;

/** Where in a run an effect is called. */
export interface Site {
  /** Equal whenever this step runs again, and for no other step. */
  readonly step: string;
  readonly scope: readonly string[];
  /** The outermost task in `scope`. */
  readonly outermost: string;
  /** The names that this pass through the step has used. */
  readonly used: Set<string>;
  /** Resolves, once everything that led to this step is stored, to the checkpoints that it stands on. */
  anchors(): Promise<Anchors>;
}

export const resultKey = (key: string): string => `effect:${key}`;

/** Wrapped, so that `undefined` is a result like any other. */
export const encodeResult = (result: unknown): string => JSON.stringify({ result });

const FIRST_PAUSE = 20;

/** Runs the effects of one claim. */
export class Effects {
  readonly #claim: Claim;
  readonly #running = new Map<string, { effect: Omit<Effect, "isRecorded">; outcome: Promise<string> }>();
  /** The effects that were begun, here or before, and have given this claim no result. */
  readonly #missed = new Map<string, Intent>();

  constructor(claim: Claim) {
    this.#claim = claim;
  }

  async run<T>(site: Site, name: string, fn: EffectFunction<T>, options: EffectOptions = {}): Promise<T> {
    checkName(name, "An effect's name");
    checkKeys(options, ["idempotentFor", "didNotHappen"]);
    if (typeof fn !== "function") throw new GuardError("bad-usage", `Effect "${name}" needs a function to run.`);
    const { idempotentFor } = options;
    // The cap turns Infinity into a time that JSON can hold.
    const keyLife =
      idempotentFor === undefined ? null : Math.min(milliseconds(idempotentFor, "idempotentFor"), 2 ** 50);
    if (site.used.has(name)) {
      const message = `This step already has an effect named "${name}". Give each its own name, such as "${name}:" + id.`;
      throw new GuardError("bad-usage", message);
    }

    const key = digestOf(this.#claim.id, site.step, name);
    // Code that catches the doubt and calls a subgraph again reaches the same effect under a new key.
    for (const intent of this.#missed.values()) {
      const isTwin = intent.name === name && intent.key !== key && intent.scope.includes(site.outermost);
      if (isTwin && !this.#running.has(intent.key)) throw refusalError(this.#claim.id, { refused: "in-doubt", intent });
    }
    const effect = { key, name, scope: site.scope, keyLife };
    // A step that timed out and is tried again joins the attempt that it left running.
    const outcome =
      this.#running.get(key)?.outcome ??
      this.#perform(effect, site, fn, options).finally(() => this.#running.delete(key));
    this.#running.set(key, { effect, outcome });
    site.used.add(name);
    try {
      const { result } = JSON.parse(await outcome) as { result: T };
      this.#missed.delete(key);
      return result;
    } catch (error) {
      site.used.delete(name);
      throw error;
    }
  }

  /** Throws if a checkpoint's step, or a task, has an effect with no recorded outcome. */
  checkSettled(checkpointOrTask: string): void {
    const running = [...this.#running.values()].find(({ effect }) => effect.scope.includes(checkpointOrTask));
    if (running) {
      const message = `A step ended while its effect "${running.effect.name}" was still running. Await every effect.`;
      throw new GuardError("bad-usage", message);
    }
    allowed(this.#claim.id, mayFinish(this.#claim.run, [...this.#missed.values()], checkpointOrTask));
  }

  async #perform<T>(
    effect: Omit<Effect, "isRecorded">,
    site: Site,
    fn: EffectFunction<T>,
    { didNotHappen }: EffectOptions,
  ): Promise<string> {
    const claim = this.#claim;
    const { key } = effect;
    const recorded = await this.#begin(effect, await site.anchors());
    if (recorded !== null) return recorded;

    const intent = this.#missed.get(key) as Intent;
    const takeBack = async (): Promise<void> => {
      await claim.change((run) => retract(run, key, claim.owner), { durable: true });
      if (intent.attempts === 1) this.#missed.delete(key);
    };
    try {
      await claim.confirm();
      allowed(claim.id, mayFire(claim.run, intent));
    } catch (error) {
      await takeBack().catch(() => {});
      throw error;
    }

    let result: T;
    try {
      result = await fn(key, { token: claim.run.token });
    } catch (error) {
      if (didNotHappen?.(error) === true) await takeBack();
      else if (effect.keyLife === null) throw refusalError(claim.id, { refused: "in-doubt", intent }, error);
      throw error;
    }
    try {
      return await this.#record(key, encodeResult(result));
    } catch (error) {
      throw refusalError(claim.id, { refused: "in-doubt", intent }, error);
    }
  }

  /** Gives the recorded result, or stores the intent to fire and gives null. */
  async #begin(effect: Omit<Effect, "isRecorded">, anchors: Anchors): Promise<string | null> {
    this.#claim.checkOpen();
    let intent: Intent | undefined;
    const stored = await this.#claim.revise(
      [resultKey(effect.key)],
      ({ run, entries: [entry] }, claimant) => {
        const decision = begin(run, { ...effect, isRecorded: entry !== null }, anchors, claimant);
        if (isRefusal(decision)) {
          if (decision.intent) this.#missed.set(effect.key, decision.intent);
          return decision;
        }
        intent = decision.step === "fire" ? decision.intent : undefined;
        return decision.step === "fire" ? decision.run : null;
      },
      { durable: true },
    );
    if (intent) this.#missed.set(effect.key, intent);
    return stored.entries[0];
  }

  /** Stores a result unless one is there, and gives whichever stands. It rides out an outage as long as a lease. */
  async #record(key: string, result: string): Promise<string> {
    const options = { entries: [[resultKey(key), result] as const], durable: true };
    for (let waited = 0, pause = FIRST_PAUSE; ; waited += pause, pause = Math.min(pause * 2, 1000)) {
      try {
        const stored = await this.#claim.revise(
          [resultKey(key)],
          ({ run, revision, entries: [entry] }) => (entry === null && revision !== null ? close(run, key) : null),
          options,
        );
        return stored.entries[0] ?? result;
      } catch (error) {
        if (waited >= this.#claim.settings.lease) throw error;
        await sleep(pause);
      }
    }
  }
}
