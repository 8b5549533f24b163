import { SpotCheckError } from "../../model/model-error.ts";
import type { Checklist } from "../checklist.ts";
import { Batch, isSameState } from "../expand/batch.ts";
import { hasBit, setBit, wordsFor } from "../expand/bits.ts";
import type { StepTester } from "../expand/expander.ts";
import { BATCH_STATES, type Expansion } from "../expand/expansion.ts";

/** Evaluates the checklist's predicates of steps. A step is packed as the state before, the state after and its binding. */
export class StepChecks {
  /** After `check`, the predicates that some step broke. */
  readonly broken: Int32Array;
  /** After `check`, 1 for each successor that is outside a constraint. */
  isOutside = new Uint8Array(0);
  readonly tester: StepTester;
  private readonly checklist: Checklist;
  /** Each has the position of its successor where a batch would have a binding. */
  private readonly steps: Batch;

  constructor(tester: StepTester, checklist: Checklist, width: number) {
    this.tester = tester;
    this.checklist = checklist;
    this.broken = new Int32Array(wordsFor(checklist.stepPredicates.length));
    this.steps = new Batch(2 * width + 1);
  }

  /** The parents are the states from `words[at]` on. */
  check(expansion: Expansion, words: Int32Array, at: number): void {
    const { steps, broken } = this;
    const { constraints } = this.checklist;
    this.pack(expansion, words, at);
    if (this.isOutside.length < expansion.count) this.isOutside = new Uint8Array(2 * expansion.count);
    this.isOutside.fill(0, 0, expansion.count);
    broken.fill(0);
    for (let first = 0; first < steps.count; ) {
      const { parents, marks, markWords } = this.test(first);
      for (let step = 0; step < parents; step++) {
        const truth = step * markWords + 1;
        for (let word = 0; word < broken.length; word++) broken[word] |= ~marks[truth + word];
        for (let bit = 0; bit < constraints; bit++) {
          if (!hasBit(marks, 32 * truth + bit)) this.isOutside[steps.bindings[first + step]] = 1;
        }
      }
      first += parents;
    }
    for (let bit = this.checklist.stepPredicates.length; bit < 32 * broken.length; bit++) setBit(broken, bit, false);
  }

  /** Those that change nothing are left out. */
  private pack(expansion: Expansion, words: Int32Array, at: number): void {
    const { steps } = this;
    const { width, marks, markWords, parents, bindings, words: successors } = expansion;
    steps.count = 0;
    steps.reserve(expansion.count);
    const packed = steps.words;
    for (let parent = 0, position = 0; parent < parents; parent++) {
      const before = at + parent * width;
      for (; position < marks[parent * markWords]; position++) {
        if (isSameState(words, before, successors, position * width, width)) continue;
        const to = steps.add(position);
        for (let word = 0; word < width; word++) {
          packed[to + word] = words[before + word];
          packed[to + width + word] = successors[position * width + word];
        }
        packed[to + 2 * width] = bindings[position];
      }
    }
  }

  private test(first: number): Expansion {
    const { words, width, count } = this.steps;
    try {
      return this.tester.expandRun(words, first * width, Math.min(BATCH_STATES, count - first));
    } catch (error) {
      const step = error instanceof SpotCheckError ? error.step?.words : undefined;
      throw step ? (error as SpotCheckError).at({ words: step.slice(0, width >> 1), binding: step.at(-1) }) : error;
    }
  }
}
