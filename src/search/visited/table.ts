/**
 * The hash table that says whether a key has been seen, by linear probing.
 *
 * A slot is one word. Its low `indexBits` hold one more than a state's index, or are all 1 while the thread that claimed
 * it is storing the key. The high bits of a key's hash pick its home slot, and the low ones fill the rest of the word, so
 * most other keys are ruled out without a look at them. An empty slot is 0.
 */
export interface Table {
  /** It may be longer than `size`, to grow in place. */
  readonly slots: Int32Array;
  readonly size: number;
  readonly indexBits: number;
}

export const MOST_SLOTS = 2 ** 31 - 2 ** 10;
/** A sparse table is quicker, so only one whose memory matters is let fill further. */
const LOAD = { small: 0.6, large: 0.8, spareSlots: 2 ** 22 };

export function tableOf(slots: Int32Array, size: number): Table {
  return { slots, size, indexBits: 32 - Math.clz32(limitOf(size) + 1) };
}

/** The most states that a table of some size should hold. */
export function limitOf(size: number): number {
  return Math.floor(Math.max(LOAD.small * size, LOAD.large * size - LOAD.spareSlots));
}

/** The least size of a table for some states. */
export function sizeFor(states: number): number {
  return Math.ceil(Math.min(states / LOAD.small, (states + LOAD.spareSlots) / LOAD.large)) + 1;
}
