import type { Cell } from "../../model/schema/layout.ts";
import { isSameState } from "../expand/batch.ts";
import { wordsFor } from "../expand/bits.ts";
import { MOST_UNROLLED_WORDS } from "../visited/word-code.ts";
import { densePatches, type PatchFormat, sparsePatches } from "./patches.ts";
import { Readers } from "./readers.ts";

/** A link to a path that has not been learned yet. */
export const UNKNOWN = 0;
/** A predicate is false, or a binding is disabled. */
export const OFF = -1;
/** A predicate is true. */
export const ON = -2;

const ARENA_WORDS = 2 ** 22;
const TEST_BITS = 6;
/** Added to a leaf that must be audited before it is used. The sum is below every other link. */
export const UNAUDITED = -2 * ARENA_WORDS;
/** The most words of a state times words in a set of trees, for which a table of readers pays. */
const MOST_NARROW = 4096;

/**
 * One decision tree for each predicate and binding, all in one array so that walking them allocates nothing.
 *
 * - `arena[f]` links to the root of tree f. The declared trees come first, and only they have `readers`.
 * - A positive link is the offset of a test: `word << 16 | mask << 5 | shift`, then one link for each value.
 * - A link below ON is a patch in the `PatchFormat`, or in a template's tree one of the `OfferLists`.
 * - A link below UNAUDITED is an entry that `walk` does not give until a plain run has confirmed it.
 */
export class TransitionCache {
  readonly arena = new Int32Array(ARENA_WORDS);
  readonly width: number;
  /** How many trees are declared. */
  readonly declared: number;
  /** Whether the model is past what the generated loop suits. */
  readonly isWide: boolean;
  readonly patches: PatchFormat;
  readonly readers: Readers;
  /** Whether it has had to refuse an entry. */
  isFull = false;
  /** Called when a declared tree first tests some bit, or is emptied. */
  onReshaped: (tree: number) => void = () => {};
  private used: number;
  /** A root for the trees that there is no room for, which never learn. */
  private readonly barren: number;
  /** Where the latest walk ended. */
  private lastLink = 0;
  private readonly both: Int32Array;

  constructor(trees: number, width: number) {
    this.width = width;
    this.declared = trees;
    this.isWide = width > MOST_UNROLLED_WORDS || wordsFor(trees) * width > MOST_NARROW;
    this.patches = (this.isWide ? sparsePatches : densePatches)(this.arena, width);
    this.readers = new Readers(trees, width, !this.isWide);
    this.barren = trees;
    this.used = trees + 3;
    this.both = new Int32Array(2 * width);
  }

  /** Whether there is surely room for an entry with these reads. Once there is not, it is full. */
  hasRoomFor(reads: readonly Cell[], written: Int32Array): boolean {
    const tests = reads.reduce((sum, { bits }) => sum + Math.ceil(bits / TEST_BITS), 0);
    this.isFull ||= this.used + tests * (2 ** TEST_BITS + 1) + this.patches.sizeOf(written) >= ARENA_WORDS;
    return !this.isFull;
  }

  /** A tree's confirmed leaf for a state, or UNKNOWN. */
  walk(tree: number, state: Int32Array): number {
    const { arena } = this;
    let at = tree;
    let link = arena[at];
    while (link > 0) {
      const test = arena[link];
      at = link + 1 + ((state[test >>> 16] >> test) & (test >> 5) & 255);
      link = arena[at];
    }
    this.lastLink = at;
    return link < UNAUDITED ? UNKNOWN : link;
  }

  /** A tree's leaf for a state, confirmed or not, or UNKNOWN. */
  entryFor(tree: number, state: Int32Array): number {
    this.walk(tree, state);
    return this.lastEntry;
  }

  /** The leaf at which the latest walk ended, confirmed or not, or UNKNOWN. */
  get lastEntry(): number {
    const link = this.arena[this.lastLink];
    return link < UNAUDITED ? link - UNAUDITED : link;
  }

  /** Lets `walk` give the entry for a state. */
  confirm(tree: number, state: Int32Array): void {
    const leaf = this.entryFor(tree, state);
    this.arena[this.lastLink] = leaf;
  }

  /** Undoes `confirm`. */
  reopen(tree: number, state: Int32Array): void {
    const leaf = this.entryFor(tree, state);
    this.arena[this.lastLink] = leaf + UNAUDITED;
  }

  /** Whether two leaves mean the same for a state. */
  agree(one: number, other: number, state: Int32Array): boolean {
    if (one >= ON || other >= ON) return one === other;
    const { width, patches, both } = this;
    patches.apply(one, state, both, 0);
    patches.apply(other, state, both, width);
    return isSameState(both, 0, both, width, width);
  }

  /** A new tree, beyond the declared ones. */
  newRoot(): number {
    return this.used < ARENA_WORDS ? this.allocate(1) : this.barren;
  }

  /** Forgets all of a tree's entries. Their room is not used again. */
  empty(tree: number): void {
    this.arena[tree] = UNKNOWN;
    if (tree < this.declared) this.onReshaped(tree);
  }

  /** A link to a patch with room for the `written` bits, or for any. */
  newPatch(written?: Int32Array): number {
    return -this.allocate(this.patches.sizeOf(written));
  }

  /** Adds the path that `reads` took on a state, to be audited. Gives false if it contradicts the tree. */
  learn(tree: number, reads: Iterable<Cell>, state: Int32Array, leaf: number): boolean {
    const { arena } = this;
    let link = tree;
    for (const { word, shift, bits } of reads) {
      for (let low = 0; low < bits; low += TEST_BITS) {
        const mask = (1 << Math.min(TEST_BITS, bits - low)) - 1;
        const test = (word << 16) | (mask << 5) | (shift + low);
        if (arena[link] === UNKNOWN) {
          arena[link] = this.allocate(mask + 2);
          arena[arena[link]] = test;
          if (tree < this.declared) this.addReader(tree, test);
        }
        if (arena[link] < 0 || arena[arena[link]] !== test) return false;
        link = arena[link] + 1 + ((state[word] >>> (shift + low)) & mask);
      }
    }
    if (arena[link] !== UNKNOWN) return false;
    arena[link] = leaf + UNAUDITED;
    return true;
  }

  /** All that it has learned, for other threads. */
  share(): Int32Array {
    const words = new Int32Array(new SharedArrayBuffer(4 * this.used));
    words.set(this.arena.subarray(0, this.used));
    return words;
  }

  /** Takes what the same model's cache shared. This one must have learned nothing yet. */
  adopt(words: Int32Array): void {
    const { arena } = this;
    arena.set(words);
    this.used = words.length;
    for (let tree = 0; tree < this.declared; tree++) {
      for (const links = [arena[tree]]; links.length > 0; ) {
        const link = links.pop() as number;
        if (link <= 0) continue;
        this.addReader(tree, arena[link]);
        for (let value = (arena[link] >> 5) & 255; value >= 0; value--) links.push(arena[link + 1 + value]);
      }
    }
  }

  private allocate(words: number): number {
    this.used += words;
    return this.used - words;
  }

  private addReader(tree: number, test: number): void {
    if (this.readers.add(tree, test >>> 16, ((test >> 5) & 255) << test)) this.onReshaped(tree);
  }
}
