const SLOT_WORDS = 3;
const PAGE_STATES = 4096;
/** The share of slots in use at which the table doubles, and from which it claims the memory for that. */
const LOAD = { most: 0.7, nearlyMost: 0.66 };

/**
 * A Map stops at 2^24 entries, and grows in leaps that can overrun the heap. This is an open-addressed table off the
 * heap, whose slot is a fingerprint and one more than the state's number. The states are in small pages.
 */
export class StatesByFingerprint {
  private slots = new Int32Array(64 * SLOT_WORDS);
  private mask = 63;
  count = 0;
  private readonly pages: unknown[][] = [];

  /** With room for a doubling that is near. */
  get bytes(): number {
    return (this.count > LOAD.nearlyMost * this.mask ? 3 : 1) * this.slots.byteLength;
  }

  get(words: Int32Array, at: number): unknown {
    return this.at(this.numberOf(words, at));
  }

  /** States are numbered in the order that they were added. One that is not here has -1. */
  numberOf(words: Int32Array, at: number): number {
    return this.slots[this.find(words, at) + 2] - 1;
  }

  at(number: number): unknown {
    return number < 0 ? undefined : this.pages[Math.floor(number / PAGE_STATES)][number % PAGE_STATES];
  }

  /** Keeps a state, and gives true, unless there is one with this fingerprint already. */
  add(fingerprint: Int32Array, state: unknown): boolean {
    const slot = this.find(fingerprint, 0);
    if (this.slots[slot + 2] !== 0) return false;
    if (this.count % PAGE_STATES === 0) this.pages.push([]);
    this.pages[this.pages.length - 1].push(state);
    this.fill(slot, fingerprint, 0, ++this.count);
    if (this.count > LOAD.most * this.mask) this.grow();
    return true;
  }

  /** The slot that has this fingerprint, or else the empty one where it belongs. */
  private find(words: Int32Array, at: number): number {
    const { slots, mask } = this;
    for (let home = words[at] & mask; ; home = (home + 1) & mask) {
      const slot = home * SLOT_WORDS;
      if (slots[slot + 2] === 0 || (slots[slot] === words[at] && slots[slot + 1] === words[at + 1])) return slot;
    }
  }

  private fill(slot: number, words: Int32Array, at: number, entry: number): void {
    this.slots[slot] = words[at];
    this.slots[slot + 1] = words[at + 1];
    this.slots[slot + 2] = entry;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(2 * old.length);
    this.mask = 2 * this.mask + 1;
    for (let at = 0; at < old.length; at += SLOT_WORDS) {
      if (old[at + 2] !== 0) this.fill(this.find(old, at), old, at, old[at + 2]);
    }
  }
}
