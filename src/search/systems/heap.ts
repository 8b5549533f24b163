import { RmcError } from "../../base/errors.ts";
import type { Records } from "../expand/expander.ts";
import { Allocator } from "../visited/allocator.ts";
import { LINK } from "./format.ts";

/** Where the counters lie: the end of what is written, and the bytes that threads hold in kept objects. */
const [END, KEPT] = [0, 16];
const FIRST_RECORD = 32;
const MOST_WORDS = 2 ** 31 - 1;
/** The budget is looked at between rounds, so there is this much room beyond it. */
const MARGIN_WORDS = 2 ** 26;

/** The words in which a system's states are written. It only grows, and any thread may add to it. */
export class RecordHeap implements Records {
  readonly linkWords = LINK.words;
  readonly start = FIRST_RECORD;
  words: Int32Array;
  private readonly allocator: Allocator;
  private isShared = false;

  /** The search may take `budget` bytes in all. With `mayShare`, other threads may come to `join` it. */
  constructor(budget: number, mayShare: boolean) {
    this.allocator = new Allocator(mayShare, budget + 4 * MARGIN_WORDS);
    this.words = this.allocator.allocate(16 * FIRST_RECORD);
    this.words[END] = FIRST_RECORD;
  }

  get end(): number {
    return this.words[END];
  }

  /** It is infinite when the heap is nearly as large as it can be. */
  get bytes(): number {
    return this.end > MOST_WORDS - MARGIN_WORDS ? Number.POSITIVE_INFINITY : 4 * this.end + this.allocator.discarded;
  }

  /** An estimate, for all threads together. */
  get keptBytes(): number {
    return 64 * this.words[KEPT];
  }

  noteKept(bytes: number): void {
    Atomics.add(this.words, KEPT, Math.ceil(bytes / 64));
  }

  /** Gives the offset of some new words. It may replace `words`. */
  allocate(length: number): number {
    const at = Atomics.add(this.words, END, length);
    if (at >= 0 && at + length <= this.words.length) return at;
    if (this.isShared || at < 0) throw new RmcError("out-of-memory", "The system's states have outgrown their memory.");
    this.words = this.allocator.enlarge(this.words, at, at + length, MOST_WORDS);
    return at;
  }

  /** Gives it all the room that it may need, since from now on it cannot move. */
  share(): Int32Array {
    if (!this.isShared) this.words = this.allocator.enlarge(this.words, this.end, MARGIN_WORDS, MOST_WORDS);
    this.isShared = true;
    return this.words;
  }

  join(words: Int32Array): void {
    this.words = words;
    this.isShared = true;
  }
}
