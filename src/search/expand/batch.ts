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
