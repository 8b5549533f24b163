import type { Predicate } from "../../model/definition.ts";
import type { PlainRuns } from "../../model/schema/plain-runs.ts";
import type { Rule } from "../../model/schema/rules.ts";
import type { Batch } from "./batch.ts";
import { fixedArray, setBit, wordsFor } from "./bits.ts";
import type { SingleExpander } from "./expansion.ts";

/** Runs a schema model's own functions on every state: unpack, call, pack. */
export class PlainExpander implements SingleExpander {
  readonly width: number;
  readonly runs: PlainRuns;
  readonly truth: Int32Array;
  readonly predicates: readonly Predicate[];
  /** The declared ones. */
  readonly rules: readonly Rule[];

  constructor(runs: PlainRuns, predicates: readonly Predicate[], hasActions = true) {
    this.rules = hasActions ? runs.calls.rules.declared : [];
    this.width = runs.calls.codec.width;
    this.runs = runs;
    this.predicates = predicates;
    this.truth = fixedArray(wordsFor(predicates.length + this.rules.length));
  }

  test(words: Int32Array, at: number): void {
    this.note(this.runs.visit(this.predicates, words, at));
  }

  expand(words: Int32Array, at: number, batch: Batch): void {
    if (this.rules.length === 0) {
      this.test(words, at);
      return;
    }
    const truth = this.runs.visit(this.predicates, words, at, (rule, next) => {
      const to = batch.add(rule.index);
      for (let word = 0; word < next.length; word++) batch.words[to + word] = next[word];
    });
    this.note(truth);
  }

  private note(truth: readonly boolean[]): void {
    for (let bit = 0; bit < truth.length; bit++) setBit(this.truth, bit, truth[bit]);
  }
}
