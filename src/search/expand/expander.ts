import type { Stepper } from "../../model/definition.ts";
import type { Expansion } from "./expansion.ts";

/** Packed states that wait to be stored, each with the binding that led to it. */
export class Batch {
  readonly width: number;
  words: Int32Array;
  bindings: Int32Array;
  count = 0;

  constructor(width: number, room = 16) {
    this.width = width;
    this.bindings = new Int32Array(room);
    this.words = new Int32Array(room * width);
  }

  /** Makes room for more states. It may replace `words` and `bindings`. */
  reserve(more: number): void {
    if (this.count + more <= this.bindings.length) return;
    const { words, bindings } = this;
    this.bindings = new Int32Array(2 * (this.count + more));
    this.bindings.set(bindings);
    this.words = new Int32Array(this.bindings.length * this.width);
    this.words.set(words);
  }

  /** Adds a state, and gives the offset in `words` at which the caller must write it. */
  add(binding: number): number {
    this.reserve(1);
    this.bindings[this.count] = binding;
    return this.count++ * this.width;
  }

  /** Whether there are states from number `from` up to `to`, and all of them equal the one at `words[at]`. */
  isIdle(from: number, to: number, words: Int32Array, at: number): boolean {
    const { width } = this;
    for (let state = from; state < to; state++)
      if (!isSameState(this.words, state * width, words, at, width)) return false;
    return from < to;
  }

  append({ words, bindings, count }: Batch): void {
    this.reserve(count);
    const to = this.count * this.width;
    for (let word = 0; word < count * this.width; word++) this.words[to + word] = words[word];
    for (let state = 0; state < count; state++) this.bindings[this.count++] = bindings[state];
  }
}

/** What one thread has learned about a model, for another to start from. */
export interface CacheSnapshot {
  /** In shared memory. */
  readonly trees: Int32Array;
  /** The states that it took to learn them. */
  readonly visits: number;
}

/**
 * A model as the search sees it: states are `width` words, and equal states have equal words. Its successors come in
 * the same order as the stepper's, so a path can be passed between them as a list of positions.
 */
export interface Expander {
  readonly width: number;
  readonly stepper: Stepper;
  /** After `test` or `expand`, bit n says whether the plan's predicate n was true. Higher bits mean nothing. */
  readonly truth: Int32Array;
  /** Appends the initial states. */
  initial(batch: Batch): void;
  /** Evaluates the predicates on the state at `words[at]`. */
  test(words: Int32Array, at: number): void;
  /** Evaluates the predicates, and appends one successor for each enabled binding. */
  expand(words: Int32Array, at: number, batch: Batch): void;
  /**
   * Expands the states from `words[at]` on, until it has done `most`, which is at most `BATCH_STATES`, or has that many
   * successors, or is overdue. The result is valid until the machine is next used.
   */
  expandRun(words: Int32Array, at: number, most: number): Expansion;
  /** Call at the end of a search. Throws if the model has changed its mind since the start. */
  recheck(): void;
  /** Call when a finding does not replay. Throws if the cache may be why. */
  distrust?(): void;
  /** Stops the spot checks, so that the trace to one that failed can be found. */
  endChecks?(): void;
  /** What it has learned about the model, if anything. */
  shareLessons?(): CacheSnapshot | undefined;
  /** Starts from the lessons of another thread's machine for the same model, unless it has begun its own. */
  adoptLessons?(lessons: CacheSnapshot): void;
  /** Bytes that the machine itself keeps for the states that it has seen. */
  retained?(measuredHeap?: number): number;
}

export function isSameState(
  one: ArrayLike<number>,
  at: number,
  other: Int32Array,
  otherAt: number,
  width: number,
): boolean {
  for (let word = 0; word < width; word++) if (one[at + word] !== other[otherAt + word]) return false;
  return true;
}

export function hasBit(bits: ArrayLike<number>, bit: number): boolean {
  return ((bits[bit >>> 5] >>> bit) & 1) === 1;
}

export function setBit(bits: Int32Array, bit: number, value: boolean): void {
  if (value) bits[bit >>> 5] |= 1 << bit;
  else bits[bit >>> 5] &= ~(1 << bit);
}

/** Words in a set of `bits` bits. */
export function wordsFor(bits: number): number {
  return (bits + 31) >>> 5;
}

/** An array that V8 never moves, however short, so that generated code can hold its address. */
export function fixedArray(words: number): Int32Array {
  return new Int32Array(new ArrayBuffer(4 * words));
}
