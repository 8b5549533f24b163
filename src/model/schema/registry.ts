import { RmcError } from "../../base/errors.ts";

const [LOCK, END, HEADER] = [0, 1, 2];
/** Pages that are never touched cost nothing. */
const SHARED_WORDS = 2 ** 24;
const PATIENCE = 30_000;

/**
 * Numbers texts in the order that they are first met, alike for every thread of a search. In shared memory it is a
 * lock, the end of what is written, and then each text as its length and its code units.
 */
export class TextRegistry {
  /** As far as this thread has caught up. */
  readonly entries: string[] = [];
  private readonly numbers = new Map<string, number>();
  private words: Int32Array | undefined;
  private read = HEADER;

  /** The number of a text, which it gets now if no thread has met it. */
  numberOf(text: string): number {
    return this.numbers.get(text) ?? this.enter(text);
  }

  /** Learns what other threads have added. */
  catchUp(): void {
    const { words } = this;
    while (words && this.read < Atomics.load(words, END)) {
      const units = words.subarray(this.read + 1, this.read + 1 + words[this.read]);
      this.remember(Array.from(units, (unit) => String.fromCharCode(unit)).join(""));
      this.read += 1 + units.length;
    }
  }

  /** Moves it to shared memory, for other threads to `join`. */
  share(): Int32Array {
    if (this.words) return this.words;
    this.words = new Int32Array(new SharedArrayBuffer(4 * SHARED_WORDS));
    for (const text of this.entries) this.write(this.words, text);
    return this.words;
  }

  /** Takes the entries of a saved search. */
  restore(entries: readonly string[]): void {
    if (this.entries.length > 0) throw new Error("A registry was used before it was restored.");
    for (const text of entries) this.numberOf(text);
  }

  /** This one must be empty. */
  join(words: Int32Array): void {
    this.words = words;
    this.catchUp();
  }

  private enter(text: string): number {
    const { words } = this;
    if (words === undefined) return this.remember(text);
    for (const began = performance.now(); Atomics.compareExchange(words, LOCK, 0, 1) !== 0; ) {
      if (performance.now() - began > PATIENCE) throw new RmcError("worker-failed", "A worker thread stopped.");
    }
    try {
      this.catchUp();
      if (!this.numbers.has(text)) this.write(words, text);
      return this.numbers.get(text) ?? this.remember(text);
    } finally {
      Atomics.store(words, LOCK, 0);
    }
  }

  private write(words: Int32Array, text: string): void {
    if (this.read + text.length >= SHARED_WORDS) {
      throw new RmcError("too-large", "The values that `each` takes from the state are too many and too large.");
    }
    words[this.read++] = text.length;
    for (let at = 0; at < text.length; at++) words[this.read++] = text.charCodeAt(at);
    Atomics.store(words, END, this.read);
  }

  private remember(text: string): number {
    this.numbers.set(text, this.entries.length);
    return this.entries.push(text) - 1;
  }
}
