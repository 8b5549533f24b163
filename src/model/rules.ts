import { evaluate, mutatedBy, notBoolean, refusePromise, thrownByCondition } from "./callbacks.ts";
import { type Codec, codecFor } from "./codec.ts";
import type { Action, Binding, Predicate, SchemaDynamics, Stepper, Transition } from "./definition.ts";
import { misfit } from "./misfit.ts";
import { ModelError, thrownBy } from "./model-error.ts";
import type { Shape } from "./schema.ts";
import { isPlainObject, labelOf } from "./show.ts";

export interface Rule extends Binding {
  readonly source: Action;
}

/** Runs the guards and actions of a schema model, and turns each way that they can misbehave into an error. */
export class Rules implements Stepper {
  readonly codec: Codec;
  readonly bindings: readonly Rule[];
  private readonly shape: Shape;
  private readonly starts: readonly unknown[];
  private readonly scratch: Int32Array;

  constructor({ shape, initial, actions }: SchemaDynamics) {
    this.shape = shape;
    this.starts = initial;
    this.codec = codecFor(shape);
    this.scratch = new Int32Array(this.codec.width);
    this.bindings = actions.flatMap((source) =>
      source.choices.map((args) => ({ action: source.name, args, fair: source.fair, source })),
    );
  }

  initial(): unknown[] {
    return this.starts.map((state) => this.codec.unpack(this.packed(state), 0));
  }

  successors(state: unknown): Transition[] {
    const words = this.packed(state);
    const view = this.frozen(words, 0);
    const next = new Int32Array(words.length);
    const transitions: Transition[] = [];
    this.bindings.forEach((rule, binding) => {
      const enabled = this.isEnabled(rule, view);
      if (!this.isIntact(view, words, 0)) throw mutatedBy(guardOf(rule), rule.source.site);
      if (!enabled) return;
      this.apply(rule, words, 0, next, 0);
      transitions.push({ binding, action: rule.action, args: rule.args, state: this.codec.unpack(next, 0) });
    });
    return transitions;
  }

  test(predicate: Predicate, state: unknown): boolean {
    const words = this.packed(state);
    const view = this.frozen(words, 0);
    const result = evaluate(predicate, view);
    if (!this.isIntact(view, words, 0)) throw mutatedBy(predicate.owner, predicate.site);
    return result;
  }

  key(state: unknown): string {
    return this.packed(state).join();
  }

  say(before: unknown, { binding, args, state }: Transition): string | undefined {
    const rule = this.bindings[binding];
    try {
      return rule.source.say && String(rule.source.say(structuredClone(before), args, structuredClone(state)));
    } catch (thrown) {
      throw thrownBy(`\`say\` of the action "${labelOf(rule)}"`, thrown, rule.source.site);
    }
  }

  /** A state for conditions to read. Writing to it throws, except to a Set, for which there is `isIntact`. */
  frozen(words: Int32Array, at: number): unknown {
    return deepFreeze(this.codec.unpack(words, at));
  }

  /** Evaluates a guard. Whether it changed `view` is for the caller to check, with `isIntact`. */
  isEnabled(rule: Rule, view: unknown): boolean {
    const { when, site } = rule.source;
    if (when === undefined) return true;
    let result: unknown;
    try {
      result = when(view, rule.args);
    } catch (thrown) {
      throw thrownByCondition(guardOf(rule), thrown, site);
    }
    if (typeof result !== "boolean") throw notBoolean(result, guardOf(rule), site);
    return result;
  }

  /** Runs an action on a fresh copy of the state at `words[at]`, and packs the result at `out[to]`. */
  apply(rule: Rule, words: Int32Array, at: number, out: Int32Array, to: number): void {
    const { run, site } = rule.source;
    const draft = this.codec.unpack(words, at);
    let result: unknown;
    try {
      result = run(draft, rule.args);
    } catch (thrown) {
      throw thrownBy(ownerOf(rule), thrown, site);
    }
    if (typeof result === "object" && result !== draft)
      refuseResult(rule, result, draft, this.isIntact(draft, words, at));
    if (this.codec.pack(draft, out, to)) return;
    const advice = "Widen the schema, or guard the action with `when`.";
    throw new ModelError("out-of-range", `${ownerOf(rule)} left the schema: ${this.why(draft)}. ${advice}`, site);
  }

  /** Whether `view` still equals the state at `words[at]`. */
  isIntact(view: unknown, words: Int32Array, at: number): boolean {
    const { scratch } = this;
    if (!this.codec.pack(view, scratch, 0)) return false;
    for (let word = 0; word < scratch.length; word++) if (scratch[word] !== words[at + word]) return false;
    return true;
  }

  private packed(state: unknown): Int32Array {
    const words = new Int32Array(this.codec.width);
    if (this.codec.pack(state, words, 0)) return words;
    throw new ModelError("out-of-range", `A state does not fit the schema: ${this.why(state)}.`);
  }

  private why(state: unknown): string {
    return misfit(this.shape, state) ?? "a field is inherited or hidden, but must be plain data";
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

function deepFreeze(value: object): object {
  for (const part of Object.values(value)) if (typeof part === "object" && part !== null) deepFreeze(part);
  return Object.freeze(value);
}

function ownerOf(rule: Rule): string {
  return `The action "${labelOf(rule)}"`;
}

function guardOf(rule: Rule): string {
  return `The guard of "${labelOf(rule)}"`;
}
