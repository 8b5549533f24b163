import { Batch } from "./batch.ts";

/** Enough successors for their cache misses to overlap, and few enough to stay in the cache. */
export const BATCH_STATES = 256;

/** A run that calls the model ends after about this many milliseconds, so that limits hold however slow that is. */
export const LONGEST_RUN = 10;

/** Works on one state at a time. */
export interface SingleExpander {
  /** After `test` or `expand`, bit n says whether the checklist's predicate n was true. Higher bits mean nothing. */
  readonly truth: Int32Array;
  /** Evaluates the predicates, and appends one successor for each enabled binding. */
  expand(words: Int32Array, at: number, batch: Batch): void;
}

/** The successors of a run of neighbouring states, which are their parents. */
export class Expansion extends Batch {
  /** For each parent, the count of successors up to and including its own, and then its `truth`. */
  readonly marks: Int32Array;
  readonly markWords: number;
  parents = 0;
  /** When the run first called the model, by `performance.now()`, or 0 if it has not. */
  calledAt = 0;

  /** It never has to grow, unless a state has more than `successors`. */
  constructor(width: number, truthWords: number, successors: number) {
    super(width, BATCH_STATES + successors);
    this.markWords = 1 + truthWords;
    this.marks = new Int32Array(BATCH_STATES * this.markWords);
  }

  begin(): void {
    this.calledAt = 0;
  }

  /** Call after each state for which the model was called. */
  isOverdue(): boolean {
    const now = performance.now();
    this.calledAt ||= now;
    return now - this.calledAt > LONGEST_RUN;
  }

  /** Does the work of `expandRun` one state at a time. */
  fill(expander: SingleExpander, words: Int32Array, at: number, most: number): this {
    const { marks, markWords, width } = this;
    const { truth } = expander;
    this.count = 0;
    this.begin();
    let parent = 0;
    for (let isOverdue = false; parent < most && this.count < BATCH_STATES && !isOverdue; parent++) {
      expander.expand(words, at + parent * width, this);
      marks[parent * markWords] = this.count;
      for (let word = 1; word < markWords; word++) marks[parent * markWords + word] = truth[word - 1];
      isOverdue = this.isOverdue();
    }
    this.parents = parent;
    return this;
  }

  /** The position of a parent's first successor. */
  firstOf(parent: number): number {
    return parent === 0 ? 0 : this.marks[(parent - 1) * this.markWords];
  }
}
