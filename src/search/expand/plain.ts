import type { Predicate } from "../../model/definition.ts";
import type { SchemaStepper } from "../../model/schema/stepper.ts";
import type { Batch } from "./batch.ts";
import { fixedArray, setBit, wordsFor } from "./bits.ts";
import type { Expander } from "./expander.ts";

/** Runs a schema model's own functions on every state: unpack, call, pack. */
export class PlainExpander implements Pick<Expander, "width" | "stepper" | "truth" | "initial" | "test" | "expand"> {
  readonly width: number;
  readonly stepper: SchemaStepper;
  readonly truth: Int32Array;
  readonly predicates: readonly Predicate[];

  constructor(stepper: SchemaStepper, predicates: readonly Predicate[]) {
    this.width = stepper.codec.width;
    this.stepper = stepper;
    this.predicates = predicates;
    this.truth = fixedArray(wordsFor(predicates.length + stepper.bindings.length));
  }

  initial(batch: Batch): void {
    for (const state of this.stepper.initial()) {
      const to = batch.add(-1);
      this.stepper.codec.pack(state, batch.words, to);
    }
  }

  test(words: Int32Array, at: number): void {
    this.note(this.stepper.visit(this.predicates, words, at));
  }

  expand(words: Int32Array, at: number, batch: Batch): void {
    const truth = this.stepper.visit(this.predicates, words, at, (rule, next) => {
      const to = batch.add(rule.index);
      for (let word = 0; word < next.length; word++) batch.words[to + word] = next[word];
    });
    this.note(truth);
  }

  private note(truth: readonly boolean[]): void {
    for (let bit = 0; bit < truth.length; bit++) setBit(this.truth, bit, truth[bit]);
  }
}
