// Tree compression, after Laarman, van de Pol and Weber (arXiv:1104.3119). States have most of their parts in common, so
// each part is stored once, and a state's key is only two words: each is a word of the state, or the offset of a part.

/** A word of the state by its position, or a part that is made of other subtrees. */
export type Subtree = number | readonly Subtree[];

export interface Tree {
  readonly halves: readonly [Subtree, Subtree];
  /** Two words first trade the bits of a mask, so that a field which lies across them is all in one. */
  readonly trade: Trade;
}

export interface Trade {
  readonly words: readonly [number, number];
  readonly mask: number;
}

/**
 * A part in `words` is a head and then its subtrees. The head is its hash, with its length in the low bits. `slots` finds a
 * part's offset from its head, by linear probing. A thread writes a part before it tries for a slot, so none waits for
 * another, and a part that lost such a race is never used.
 */
export interface Parts {
  readonly words: Int32Array;
  /** Its length is a power of two. */
  readonly slots: Int32Array;
  /** How many of `words` may be used. That also keeps `slots` from filling. */
  readonly room: number;
}

export const LENGTH_BITS = 6;

export function* partsIn(subtrees: readonly Subtree[]): Generator<readonly Subtree[]> {
  for (const subtree of subtrees) {
    if (typeof subtree === "number") continue;
    yield* partsIn(subtree);
    yield subtree;
  }
}

/** Enters the parts that some slots list into other, empty ones. */
export function moveParts({ words, slots: from }: Parts, to: Int32Array): void {
  const shift = Math.clz32(to.length - 1);
  for (let at = 0; at < from.length; at++) {
    if (from[at] === 0) continue;
    let slot = words[from[at]] >>> shift;
    while (to[slot] !== 0) slot = (slot + 1) & (to.length - 1);
    to[slot] = from[at];
  }
}
