import type { Predicate } from "../../model/definition.ts";
import { SpotCheckError } from "../../model/model-error.ts";
import type { Checklist } from "../checklist.ts";
import { Batch, isSameState } from "../expand/batch.ts";
import { hasBit, setBit, wordsFor } from "../expand/bits.ts";
import type { Expander, Tester } from "../expand/expander.ts";
import { BATCH_STATES, type Expansion } from "../expand/expansion.ts";

/** A tester, and how many predicates it has. */
interface Judge {
  readonly tester: Tester;
  readonly predicates: number;
}

/** Judges the steps of an expansion: by the predicates of steps, by the constraints, and outside those by the invariants. */
export class StepChecks {
  /** After `check`, which of the checklist's predicates of steps some step broke. */
  readonly broken: Int32Array;
  /** After `check`, 1 for each successor that is outside a constraint. */
  isOutside = new Uint8Array(0);
  readonly testers: readonly Tester[];
  private readonly ofSteps: Judge | undefined;
  private readonly ofConstraints: Judge | undefined;
  private readonly ofInvariants: Judge | undefined;
  /** Each is the state before, the state after and the binding. */
  private readonly steps: Batch;
  private readonly outside: Batch;

  constructor(expander: Expander, { stepPredicates, constraints, invariantsOutside }: Checklist) {
    const judge = (predicates: readonly Predicate[], of: "states" | "steps"): Judge | undefined => {
      const tester = predicates.length > 0 ? expander.testerOf?.(predicates, of) : undefined;
      return tester && { tester, predicates: predicates.length };
    };
    this.ofSteps = judge(stepPredicates.slice(0, stepPredicates.length - invariantsOutside.length), "steps");
    this.ofConstraints = judge(constraints, "states");
    this.ofInvariants = judge(invariantsOutside, "states");
    this.testers = [this.ofSteps, this.ofConstraints, this.ofInvariants].flatMap((each) => each?.tester ?? []);
    this.broken = new Int32Array(wordsFor(stepPredicates.length));
    this.steps = new Batch(2 * expander.width + 1);
    this.outside = new Batch(expander.width);
  }

  /** The parents are the states from `words[at]` on. */
  check(expansion: Expansion, words: Int32Array, at: number): void {
    const { ofSteps, ofConstraints, ofInvariants, broken } = this;
    broken.fill(0);
    if (ofSteps) this.checkSteps(ofSteps, expansion, words, at);
    if (!ofConstraints) return;
    if (this.isOutside.length < expansion.count) this.isOutside = new Uint8Array(2 * expansion.count);
    const { isOutside, outside } = this;
    isOutside.fill(0, 0, expansion.count);
    outside.count = 0;
    forEachFalse(ofConstraints, expansion, (position) => {
      const to = isOutside[position] === 0 ? outside.add(-1) : -1;
      for (let word = 0; to >= 0 && word < outside.width; word++)
        outside.words[to + word] = expansion.words[position * outside.width + word];
      isOutside[position] = 1;
    });
    const firstBit = ofSteps?.predicates ?? 0;
    if (ofInvariants) forEachFalse(ofInvariants, outside, (_, bit) => setBit(broken, firstBit + bit, true));
  }

  /** Those that change nothing are left out. */
  private checkSteps(judge: Judge, expansion: Expansion, words: Int32Array, at: number): void {
    const { steps, broken } = this;
    const { width, marks, markWords, parents, bindings, words: successors } = expansion;
    steps.count = 0;
    steps.reserve(expansion.count);
    const packed = steps.words;
    for (let parent = 0, position = 0; parent < parents; parent++) {
      const before = at + parent * width;
      for (; position < marks[parent * markWords]; position++) {
        if (isSameState(words, before, successors, position * width, width)) continue;
        const to = steps.add(-1);
        for (let word = 0; word < width; word++) {
          packed[to + word] = words[before + word];
          packed[to + width + word] = successors[position * width + word];
        }
        packed[to + 2 * width] = bindings[position];
      }
    }
    try {
      forEachFalse(judge, steps, (_, bit) => setBit(broken, bit, true));
    } catch (error) {
      const step = error instanceof SpotCheckError ? error.step?.words : undefined;
      throw step ? (error as SpotCheckError).at({ words: step.slice(0, width), binding: step.at(-1) }) : error;
    }
  }
}

function forEachFalse(
  { tester, predicates }: Judge,
  { words, width, count }: Batch,
  visit: (position: number, bit: number) => void,
): void {
  for (let first = 0; first < count; ) {
    const { parents, marks, markWords } = tester.expandRun(words, first * width, Math.min(BATCH_STATES, count - first));
    for (let item = 0; item < parents; item++) {
      for (let bit = 0; bit < predicates; bit++)
        if (!hasBit(marks, 32 * (item * markWords + 1) + bit)) visit(first + item, bit);
    }
    first += parents;
  }
}
