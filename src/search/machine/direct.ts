import { evaluate } from "../../model/callbacks.ts";
import type { Predicate } from "../../model/definition.ts";
import { ModelError } from "../../model/model-error.ts";
import type { Rules } from "../../model/rules.ts";
import { type Batch, fixedArray, type Machine, setBit, wordsFor } from "./machine.ts";

/** Runs a schema model's own functions on every state: unpack, call, pack. */
export class DirectMachine implements Omit<Machine, "expandRun"> {
  readonly width: number;
  readonly stepper: Rules;
  readonly truth: Int32Array;
  readonly predicates: readonly Predicate[];

  constructor(rules: Rules, predicates: readonly Predicate[]) {
    this.width = rules.codec.width;
    this.stepper = rules;
    this.predicates = predicates;
    this.truth = fixedArray(wordsFor(predicates.length + rules.bindings.length));
  }

  initial(batch: Batch): void {
    for (const state of this.stepper.initial()) {
      const to = batch.add(-1);
      this.stepper.codec.pack(state, batch.words, to);
    }
  }

  test(words: Int32Array, at: number): void {
    this.requireIntact(this.tested(words, at), words, at);
  }

  expand(words: Int32Array, at: number, batch: Batch): void {
    const rules = this.stepper;
    const view = this.tested(words, at);
    for (let binding = 0; binding < rules.bindings.length; binding++) {
      if (!rules.isEnabled(rules.bindings[binding], view)) continue;
      const to = batch.add(binding);
      rules.apply(rules.bindings[binding], words, at, batch.words, to);
    }
    this.requireIntact(view, words, at);
  }

  /** Guards and predicates share one copy of a state. If it changed, the careful stepper finds out who did it. */
  requireIntact(view: unknown, words: Int32Array, at: number): void {
    if (!this.stepper.isIntact(view, words, at)) this.blameMutation(words, at);
  }

  /** Throws the error for whichever guard or predicate writes to the state at `words[at]`. */
  blameMutation(words: Int32Array, at: number): never {
    const rules = this.stepper;
    const state = rules.codec.unpack(words, at);
    for (const predicate of this.predicates) rules.test(predicate, state);
    rules.successors(state);
    throw new ModelError("mutation", "A guard or a property changed the state, which it may only read.");
  }

  private tested(words: Int32Array, at: number): unknown {
    const { predicates, truth } = this;
    const view = this.stepper.frozen(words, at);
    for (let bit = 0; bit < predicates.length; bit++) setBit(truth, bit, evaluate(predicates[bit], view));
    return view;
  }
}
