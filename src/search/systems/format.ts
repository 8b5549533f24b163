// How a value is written in the heap. Saved searches hold this, so it is part of their format.
//
// A value is one word. A negative word is the value itself: one of `LITERALS`, a hole in an array, or a small integer. Any
// other is the offset of a node, whose first word is `length << 5 | frozen << 4 | kind`, and which then has:
//
//   string, number, bigint   `length` code units of its text, two to a word
//   array, set               `length` values
//   map                      `length` values: each key, and then its value
//   object                   an array of its keys, and then their values; `length` counts them all
//   other                    a kept object of its class, and then its members as for a set or a map
//   kept                     the `KeptOrigin` of an object that is not copied
//
// A state's record is its value, and the hash of its order. In the store it has two links: to that record, and to a list of
// `DUPLICATE`s. The second has its bits inverted once the state has been expanded.

export const KIND = {
  string: 0,
  number: 1,
  bigint: 2,
  array: 3,
  set: 4,
  map: 5,
  object: 6,
  other: 7,
  kept: 8,
} as const;
export const FROZEN = 16;
export const KIND_BITS = 5;
export const STATE_RECORD = { value: 0, order: 1, words: 2 } as const;
export const LINK = { record: 0, duplicates: 1, words: 2 } as const;
export const DUPLICATE = { next: 0, parent: 1, position: 2, order: 3, reach: 4, words: 5 } as const;

/** Literal n is the word `-1 - n`. */
export const LITERALS: readonly unknown[] = [null, undefined, true, false];
export const HOLE = -5;
/** The integers from `-SMALL` up to `SMALL` are `ZERO - n`. */
export const SMALL = 2 ** 28;
export const ZERO = -16 - SMALL;

/** Where the user's code gives a state. */
export interface StateOrigin {
  /** The record of another state, or 0 for the initial states. */
  readonly parent: number;
  /** Among those, or among that state's successors in the order that `next` gives them. */
  readonly position: number;
}

/** Where it gives an object, so that any thread can get its own. */
export interface KeptOrigin extends StateOrigin {
  /** Half of that state's fingerprint, in case another thread has its successors in another order. */
  readonly check: number;
  readonly fingerprint: readonly [number, number];
  /** Among the objects in that state that have this fingerprint. */
  readonly occurrence: number;
}
