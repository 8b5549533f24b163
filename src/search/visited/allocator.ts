/** Arrays up to this size grow by copying. Larger ones reserve address space, whose untouched pages cost nothing. */
const SMALL_WORDS = 2 ** 18;
const MOST_WORDS = 2 ** 32 - 1;

/** Makes the arrays of a search. Each method throws a `RangeError` if the memory cannot be had. */
export class Allocator {
  /** Bytes in arrays that were replaced. They may not have been freed yet. */
  discarded = 0;
  private readonly shared: boolean;
  private readonly budget: number;

  /** With `shared`, other threads may use the arrays. No array will ever need more than `budget` bytes. */
  constructor(shared: boolean, budget: number) {
    this.shared = shared;
    this.budget = budget;
  }

  allocate(words: number): Int32Array {
    if (words > MOST_WORDS) throw new RangeError("Too large for one array");
    return this.shared ? new Int32Array(new SharedArrayBuffer(4 * words)) : new Int32Array(words);
  }

  /** The array, or if it lacks the `needed` words a larger one that starts with its first `used`. */
  enlarge(array: Int32Array, used: number, needed: number, most = MOST_WORDS): Int32Array {
    if (needed <= array.length) return array;
    const enlarged = needed <= SMALL_WORDS / 4 ? this.allocate(4 * needed) : this.reserve(needed, most);
    enlarged.set(array.subarray(0, used));
    this.discarded += array.byteLength <= 4 * SMALL_WORDS ? array.byteLength : 4 * used;
    return enlarged;
  }

  /** As much address space as the budget could ever fill, or failing that as much as can be had. */
  reserve(needed: number, most: number): Int32Array {
    for (let words = Math.min(most, this.budget / 4); words > needed; words /= 2) {
      try {
        return this.allocate(Math.floor(words));
      } catch {
        // Try half as much.
      }
    }
    return this.allocate(needed);
  }
}
