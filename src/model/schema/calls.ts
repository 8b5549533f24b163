import { isPlainObject, labelOf } from "../../base/show.ts";
import { evaluate, mutatedBy, notBoolean, refusePromise } from "../callbacks.ts";
import type { Predicate } from "../definition.ts";
import type { Meter } from "../meter.ts";
import { ModelError, thrownBy } from "../model-error.ts";
import type { Shape } from "../shape.ts";
import { misfit } from "../values/misfit.ts";
import type { Codec } from "./codec.ts";
import { prepareDraft } from "./drafts.ts";
import { isTemplate, type Rule, type Rules } from "./rules.ts";
import type { Slots } from "./slots.ts";

/**
 * What the search asks about a state. A rule's answer is its guard's, and if that is true, a successor too.
 * A template's is the rules that it offers.
 */
export type Callback = Predicate | Rule;

export function isRule(callback: Callback): callback is Rule {
  return "source" in callback;
}

/** A phrase that names a callback in an error. */
export function ownerOf(callback: Callback): string {
  return isRule(callback) ? `The action "${labelOf(callback)}"` : callback.owner;
}

export function siteOf(callback: Callback): Error {
  return isRule(callback) ? callback.source.site : callback.site;
}

/** Calls the functions of a schema model, and turns each way that one call can misbehave into an error. */
export class Calls {
  readonly shape: Shape;
  readonly codec: Codec;
  readonly rules: Rules;
  readonly slots: Slots;
  /** Set while a search is being timed. */
  meter: Meter | undefined;
  private readonly scratch: Int32Array;

  constructor(shape: Shape, codec: Codec, rules: Rules, slots: Slots) {
    this.shape = shape;
    this.codec = codec;
    this.rules = rules;
    this.slots = slots;
    this.scratch = new Int32Array(codec.width);
  }

  /** Evaluates a predicate or a guard. Whether it changed `view` is for the caller to check, as a `Reading` does. */
  holds(callback: Callback, view: unknown): boolean {
    if (!isRule(callback)) return evaluate(callback, view);
    const { when, site } = callback.source;
    if (when === undefined) return true;
    const args = this.rules.argsOn(callback, view);
    let result: unknown;
    try {
      result = when(view, args);
    } catch (thrown) {
      throw thrownBy(guardOf(callback), thrown, site);
    } finally {
      requireSameArguments(callback);
    }
    if (typeof result !== "boolean") throw notBoolean(result, guardOf(callback), site);
    return result;
  }

  /** Makes a copy of a state ready for an action. */
  asDraft(state: object): object {
    if (this.codec.collections.length > 0) prepareDraft(this.codec.root, state);
    return state;
  }

  /** Runs an action on `draft`, and gives what it returned. */
  run(rule: Rule, draft: object): unknown {
    const { run, site } = rule.source;
    const args = this.rules.argsOn(rule, draft);
    try {
      return run(draft, args);
    } catch (thrown) {
      throw thrownBy(ownerOf(rule), thrown, site);
    } finally {
      requireSameArguments(rule);
    }
  }

  /** Runs an action on a fresh copy of the state at `words[at]`, and packs the result at `out[to]`. */
  apply(rule: Rule, words: Int32Array, at: number, out: Int32Array, to: number): void {
    const draft = this.asDraft(this.codec.unpack(words, at));
    const result = this.run(rule, draft);
    if (typeof result === "object" && result !== draft)
      refuseResult(rule, result, draft, this.isIntact(draft, words, at));
    if (this.codec.pack(draft, out, to)) return;
    const advice = "Widen the schema, or guard the action with `when`.";
    const message = `${ownerOf(rule)} left the schema: ${this.why(draft)}. ${advice}`;
    throw new ModelError("out-of-range", message, rule.source.site);
  }

  /** Whether `view` still equals the state at `words[at]`. */
  isIntact(view: unknown, words: Int32Array, at: number): boolean {
    const { scratch } = this;
    if (!this.codec.pack(view, scratch, 0)) return false;
    for (let word = 0; word < scratch.length; word++) if (scratch[word] !== words[at + word]) return false;
    return true;
  }

  packed(state: unknown): Int32Array {
    const words = new Int32Array(this.codec.width);
    if (this.codec.pack(state, words, 0)) return words;
    throw new ModelError("out-of-range", `A state does not fit the schema: ${this.why(state)}.`);
  }

  private why(state: unknown): string {
    return misfit(this.shape, state) ?? "a field is inherited or hidden, but must be plain data";
  }
}

/** A reading compares about this many of a state's values for each callback. */
const VALUES_PER_CALLBACK = 256;

/**
 * One copy of a state, which guards and predicates read in turn. Freezing it would not do: libraries can tell, and
 * sloppy-mode code would lose its writes in silence. So it is compared with a twin after each callback, before the
 * next can see a change or undo it. A large state is compared after every few, at places that shift.
 */
export class SharedCopy {
  private readonly calls: Calls;
  private readonly asked: Callback[] = [];
  private words: Int32Array = new Int32Array(0);
  private at = 0;
  private view: object = {};
  private twin: object = {};
  private unpaid = 0;

  constructor(calls: Calls) {
    this.calls = calls;
  }

  open(words: Int32Array, at: number): void {
    this.words = words;
    this.at = at;
    this.view = this.calls.codec.unpack(words, at);
    this.twin = this.calls.codec.unpack(words, at);
    this.asked.length = 0;
  }

  holds(callback: Callback): boolean {
    const result = this.calls.holds(callback, this.view);
    this.noteAsked(callback);
    return result;
  }

  offeredBy(template: Rule): Rule[] {
    const offers = this.calls.rules.offeredBy(template, this.view);
    this.noteAsked(template);
    return offers.map(({ rule }) => rule);
  }

  /** Call after the last callback. */
  close(): void {
    if (!this.calls.isIntact(this.view, this.words, this.at)) this.blame();
  }

  private noteAsked(callback: Callback): void {
    const { shape, codec } = this.calls;
    this.asked.push(callback);
    this.unpaid += VALUES_PER_CALLBACK;
    if (this.unpaid < shape.scalars) return;
    this.unpaid %= shape.scalars;
    if (!codec.matches(this.view, this.twin)) this.blame();
  }

  private blame(): never {
    const { calls, words, at } = this;
    for (const callback of this.asked) {
      const view = calls.codec.unpack(words, at);
      if (isRule(callback) && isTemplate(callback)) calls.rules.offeredBy(callback, view);
      else calls.holds(callback, view);
      if (calls.isIntact(view, words, at)) continue;
      throw mutatedBy(isRule(callback) ? guardOf(callback) : callback.owner, siteOf(callback));
    }
    throw new ModelError("mutation", "A guard or a property changed the state, which it may only read.");
  }
}

/** The value is put back, or a second search would take the changed one for the original. */
function requireSameArguments(rule: Rule): void {
  for (const [name, snapshot] of rule.objects) {
    if (!snapshot.restore()) continue;
    const problem = `${ownerOf(rule)} changed its \`each\` value ${name}, which every later step would get too.`;
    throw new ModelError("mutation", `${problem} Use a copy, such as \`structuredClone(${name})\`.`, rule.source.site);
  }
}

/** `(s) => s.list.pop()` may return an object by the way, so only one that looks like a state is refused. */
function refuseResult(rule: Rule, result: unknown, draft: object, untouched: boolean): void {
  refusePromise(result, ownerOf(rule), rule.source.site);
  if (!isPlainObject(result)) return;
  const returned = Object.keys(draft).map((field) => Object.hasOwn(result, field));
  if (untouched ? !returned.includes(true) : returned.includes(false)) return;
  const advice = "`run` must change the draft that it is given and return nothing, as in `run(s) { s.n++; }`.";
  throw new ModelError("returned-state", `${ownerOf(rule)} returned a new state. ${advice}`, rule.source.site);
}

function guardOf(rule: Rule): string {
  return isTemplate(rule) ? `\`each\` of "${rule.action}"` : `The guard of "${labelOf(rule)}"`;
}
