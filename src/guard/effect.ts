import { setTimeout as sleep } from "node:timers/promises";
import { refuseStray } from "../base/options.ts";
import type { Attempt } from "./attempt.ts";
import type { Claim } from "./claim.ts";
import { begin, effectIdentity, mayFire, retract } from "./core/effects.ts";
import { mayFinish } from "./core/order.ts";
import { isSameInput, mayBegin, mayEnd, mayGoOn, otherInput, type Pass } from "./core/replay.ts";
import { type Anchors, type Doubt, type Intent, isRefusal, type Refusal } from "./core/run.ts";
import { type EffectFunction, type EffectOptions, type Order, orderFrom } from "./effect-options.ts";
import { badUsage, GuardError, refusalError } from "./errors.ts";
import { durably, encodeResult, fire, isWithinEffect, record } from "./firing.ts";
import { type EffectNote, resultKey } from "./journal.ts";
import { errorFromJson, errorToJson, type Json } from "./json.ts";
import { digestOf } from "./options.ts";
import { signatureOf } from "./usage.ts";

/** The arguments of `effect`. */
export type EffectCall<T> = [name: string, fn: EffectFunction<T>, options?: EffectOptions, ...stray: never[]];

/** Where in a run an effect is called. */
export interface EffectSite {
  readonly attempt: Attempt;
  /** What its key derives from: equal whenever this step runs again, and for no other step. */
  readonly step: string;
  /** The tool call that it serves. `run` is a new object each time that middleware tries that call again. */
  readonly tool?: { readonly id: string; readonly run: object };
  /** Resolves, once everything that led to this step is stored, to the checkpoints that it stands on. */
  anchors(): Promise<Anchors>;
}

/** An effect that gave a task no outcome. Catching its error does not let that task go on. */
interface Trouble {
  readonly scope: readonly string[];
  readonly error: GuardError;
  readonly doubt: Doubt;
}

/** How a try at an effect came out. Unless it gave a result or an error, it waits for `hindrance` to lift. */
type Outcome =
  | { readonly result: string; readonly isReplay: boolean }
  | { readonly error: unknown; readonly intent?: Doubt; readonly isDeclined?: boolean }
  | { readonly hindrance: Refusal };

const inputKey = (key: string): string => `about:${key}`;
const PASSING = ["diverged", "unanswered"];

/** Runs the effects of one claim. */
export class Effects {
  readonly #claim: Claim;
  readonly #running = new Map<string, { input: string | null; outcome: Promise<Outcome> }>();
  /** By outermost task, then by key. */
  readonly #troubles = new Map<string, Map<string, Trouble>>();

  /** Whether an earlier claim left an effect open. */
  readonly #hasInherited: boolean;

  constructor(claim: Claim) {
    this.#claim = claim;
    this.#hasInherited = claim.run.open.length > 0;
  }

  async run<T>(site: EffectSite, [name, fn, options, ...stray]: EffectCall<T>): Promise<Json<T>> {
    const { attempt } = site;
    let order: Order;
    let note: EffectNote;
    try {
      refuseStray(stray, signatureOf("effect"));
      order = orderFrom(name, fn, options);
      note = this.#noteFor(site, order);
    } catch (error) {
      throw error instanceof GuardError ? attempt.refuse(error) : error;
    }
    const lastWaiter = attempt.chain.findIndex(({ place }) => place.call?.note.kind !== "subgraph");
    const waiters = attempt.chain.slice(0, lastWaiter + 1);
    for (const waiter of waiters) waiter.awaited++;
    try {
      return this.#deliver(attempt, note, await this.#outcome(site, order, note)) as Json<T>;
    } finally {
      for (const waiter of waiters) waiter.awaited--;
    }
  }

  /** Why `attempt` may not give its output, nor have a handler stand in for it. */
  objection(attempt: Attempt): GuardError | null {
    const { task } = attempt.place;
    const troubles = this.#troubles.get(attempt.outermost)?.values() ?? [];
    const error = attempt.fault ?? [...troubles].find(({ scope }) => scope.includes(task))?.error;
    if (error) return error;
    if (attempt.awaited > 0)
      return badUsage("A step ended while one of its effects was still running. Await every effect.");
    const inherited = this.#hasInherited ? mayFinish(this.#claim.run, [], task) : null;
    const refusal =
      inherited ?? mayEnd({ isLive: true, isAsking: attempt.isAsking, doubt: null, unmet: attempt.unmet });
    return refusal && refusalError(this.#claim.id, refusal);
  }

  /** The guard's own error, if `error` is middleware's wrapping of it. */
  doubtBehind({ outermost }: Attempt, error: unknown): GuardError | undefined {
    const troubles = [...(this.#troubles.get(outermost)?.values() ?? [])];
    return troubles.find((trouble) => trouble.error.message === (error as Error | null)?.message)?.error;
  }

  /**
   * Calls `release` once no effect is out with its receiver, so that none is taken for lost while it may yet come back.
   * After `replayWait` it stops waiting, and leaves `release` to follow.
   */
  async whenIdle(release: () => Promise<void>): Promise<void> {
    if (this.#running.size === 0) return release();
    const idle = async (): Promise<void> => {
      while (this.#running.size > 0) await Promise.all([...this.#running.values()].map(({ outcome }) => outcome));
    };
    const released = idle().then(release);
    released.catch(() => {});
    const timer = new AbortController();
    const patience = sleep(this.#claim.settings.replayWait, undefined, timer).catch(() => {});
    await Promise.race([released, patience]).finally(() => timer.abort());
  }

  /** Finds the effect in the journal by what it is, or gives it a key. */
  #noteFor({ attempt, step, tool }: EffectSite, { name, once }: Order): EffectNote {
    const { journal, used } = attempt;
    const { task } = attempt.place;
    const label = JSON.stringify(once === null ? [name, tool?.id ?? null] : [name, null, once]);
    let note = journal.find<EffectNote>(task, "effect", label);
    if (!note) {
      const { id } = this.#claim;
      const plain = digestOf(id, ...effectIdentity(step, name, once));
      // Parallel tool calls run in one task, and may all use one name.
      const key = once === null && journal.hasKey(task, plain) ? digestOf(id, step, name, tool?.id ?? null) : plain;
      const isInner = isWithinEffect(this.#claim);
      note = journal.add({ kind: "effect", label, name, key, isInner, ...attempt.whereabouts });
    }
    const isToolRetry = tool !== undefined && used.get(note) !== tool.run && !this.#running.has(note.key);
    if (used.has(note) && once === null && !isToolRetry) {
      const message =
        tool && used.get(note) !== tool.run
          ? `A tool was tried again while its effect "${name}" was still running. Put the timeout inside the tool, and recover the run.`
          : `This step already has an effect named "${name}". Give each its own name, such as "${name}:" + id.`;
      throw badUsage(message);
    }
    used.set(note, tool?.run);
    return note;
  }

  /** Tries the effect, and waits out whatever may only be a matter of order. */
  async #outcome(site: EffectSite, order: Order, note: EffectNote): Promise<Outcome> {
    const { attempt } = site;
    const declineAgain = (): Outcome => {
      const error = errorFromJson(note.error);
      if (order.didNotHappen(error)) return { error, isDeclined: true };
      const recorded = `an error of effect ${JSON.stringify(note.name)}, which the step went on from`;
      const found = "a didNotHappen that does not know that error by its fields";
      return { hindrance: { refused: "diverged", recorded, found } };
    };
    // The question that its error led to is still ahead, so the replay needs that error to get there.
    if (note.ledTo !== undefined && attempt.answered <= note.ledTo && attempt.unmet !== null) return declineAgain();
    const wasDeclined = note.error !== undefined && !attempt.journal.owed(note.task).has(note);
    for (;;) {
      const outcome = await this.#try(site, order, note);
      if (!("hindrance" in outcome) || !PASSING.includes(outcome.hindrance.refused)) return outcome;
      const isClear = (): boolean =>
        attempt.anyFault !== null || !PASSING.includes(mayBegin(this.#passOf(attempt), note.name)?.refused ?? "");
      if (await attempt.until(isClear, this.#claim.settings.replayWait)) continue;
      // The rest of the record does not come up without this effect's error, so that is the path which was taken.
      const hindrance = mayBegin(this.#passOf(attempt), note.name) ?? outcome.hindrance;
      return wasDeclined && hindrance.refused === "diverged" ? declineAgain() : { hindrance };
    }
  }

  async #try(site: EffectSite, order: Order, note: EffectNote): Promise<Outcome> {
    const { attempt } = site;
    const { key } = note;
    for (;;) {
      const hindrance = mayGoOn(this.#passOf(attempt));
      if (hindrance) return { hindrance };
      if (attempt.anyFault) return { error: attempt.anyFault };
      // A retry joins the effect that a timed-out attempt left running, and so does a second call with one `once`.
      const running = this.#running.get(key);
      if (running && !isSameInput(running.input, order.input))
        return { error: refusalError(this.#claim.id, otherInput(note.name, running.input, order.input)) };
      const pending = running?.outcome ?? this.#perform(site, order, note).catch((error: unknown) => ({ error }));
      if (running) attempt.meet(note);
      else this.#running.set(key, { input: order.input, outcome: pending });
      for (const each of attempt.chain) each.inFlight++;
      const outcome: Outcome = await pending;
      for (const each of attempt.chain) each.inFlight--;
      if (!running) this.#running.delete(key);
      if (running && "result" in outcome) return { ...outcome, isReplay: true };
      if (!running || !("hindrance" in outcome)) return outcome;
    }
  }

  /** Hands an outcome to the code that called, and remembers what that code may not ignore. */
  #deliver(attempt: Attempt, note: EffectNote, outcome: Outcome): unknown {
    const { id, settings } = this.#claim;
    const { key, name } = note;
    const troubles = this.#troubles.get(attempt.outermost) ?? new Map<string, Trouble>();
    if ("result" in outcome) {
      troubles.delete(key);
      attempt.declined.delete(note);
      attempt.meet(note);
      if (outcome.isReplay) settings.emit({ type: "replay", run: id, key, name });
      return (JSON.parse(outcome.result) as { result: unknown }).result;
    }
    attempt.used.delete(note);
    if ("hindrance" in outcome) {
      const { hindrance } = outcome;
      throw attempt.refuse(troubles.get(hindrance.intent?.key ?? "")?.error ?? refusalError(id, hindrance));
    }
    const { error, intent, isDeclined } = outcome;
    if (isDeclined) {
      troubles.delete(key);
      attempt.declined.add(note);
    } else if (intent || (error as GuardError | null)?.code === "store-unavailable") {
      // A store that fails may be hiding this effect's result, so that too is a doubt.
      const own = error instanceof GuardError ? error : refusalError(id, { refused: "in-doubt", intent }, error);
      this.#troubles.set(attempt.outermost, troubles.set(key, { scope: attempt.scope, error: own, doubt: note }));
      if (intent) settings.emit({ type: "doubt", run: id, key, name });
    } else if (error instanceof GuardError) attempt.refuse(error);
    if (!isDeclined) attempt.meet(note);
    throw error;
  }

  #passOf(attempt: Attempt): Pass {
    for (const { doubt } of this.#troubles.get(attempt.outermost)?.values() ?? [])
      if (!this.#running.has(doubt.key)) return { ...attempt.pass, doubt };
    return { ...attempt.pass, doubt: null };
  }

  async #perform(site: EffectSite, order: Order, note: EffectNote): Promise<Outcome> {
    const claim = this.#claim;
    const { attempt } = site;
    const { journal } = attempt;
    const { key } = note;
    const intent = await this.#begin(site, order, note);
    if (!("key" in intent)) return intent;

    const takeBack = async (): Promise<void> => {
      await claim.change((run) => journal.write(retract(run, key, claim.owner), [note]), durably(key));
      if (intent.attempts === 1) journal.forgive(note);
    };
    try {
      await claim.confirm();
    } catch (error) {
      await takeBack().catch(() => {});
      throw error;
    }
    const hindrance = mayGoOn(this.#passOf(attempt));
    if (hindrance) return takeBack().then(() => ({ hindrance }));
    const tooLate = mayFire(claim.run, intent);
    if (tooLate) return { error: refusalError(claim.id, tooLate), intent };

    journal.owe(note);
    attempt.meet(note);
    const inDoubt = (cause: unknown): Outcome => ({
      error: refusalError(claim.id, { refused: "in-doubt", intent }, cause),
      intent,
    });
    let result: unknown;
    try {
      result = await fire(claim, key, () => order.fn(key, { token: claim.run.token }));
    } catch (error) {
      if (!order.didNotHappen(error)) return order.keyLife === null ? inDoubt(error) : { error, intent };
      // It says nothing of an earlier attempt.
      if (intent.attempts > 1) return { error, intent };
      note.error = errorToJson(error);
      return takeBack().then(() => ({ error, isDeclined: true }), inDoubt);
    }
    return record(claim, key, encodeResult(result)).then((stored) => ({ result: stored, isReplay: false }), inDoubt);
  }

  /** Stores the intent to fire and gives it, or gives what stands in place of firing. */
  async #begin(site: EffectSite, { input, keyLife }: Order, note: EffectNote): Promise<Intent | Outcome> {
    const claim = this.#claim;
    const { attempt } = site;
    const { key, name } = note;
    const anchors = await site.anchors();
    claim.checkOpen();
    let found!: Intent | Outcome;
    await claim.revise(
      [resultKey(key), inputKey(key)],
      ({ run, entries: [result, recordedInput] }, claimant) => {
        const isRecorded = result !== null;
        // Since the journal was read, an operator may have said that it did not happen. It must not then wait for itself.
        if (!isRecorded && !run.open.some((open) => open.key === key)) attempt.meet(note);
        const pass = this.#passOf(attempt);
        const effect = { key, name, scope: attempt.scope, keyLife, isRecorded, input, recordedInput, pass };
        const decision = begin(run, effect, anchors, claimant);
        if (isRefusal(decision)) {
          const isOwn = decision.intent?.key === key;
          const isFinal = isOwn || isRecorded || run.open.some((open) => open.key === key);
          const error = isFinal && decision.refused !== "step-ended" && refusalError(claim.id, decision);
          found = error ? { error, intent: decision.intent } : { hindrance: decision };
          return null;
        }
        found = decision.step === "fire" ? decision.intent : { result: result as string, isReplay: true };
        if (decision.step === "replay") return null;
        const notes = [note, ...attempt.markCalls()];
        return attempt.journal.write(decision.run, notes, input === recordedInput ? [] : [[inputKey(key), input]]);
      },
      durably(key),
    );
    return found;
  }
}
