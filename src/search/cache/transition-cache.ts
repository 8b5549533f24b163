import type { Cell } from "../../model/schema/layout.ts";
import { fixedArray, wordsFor } from "../expand/bits.ts";

/** A link to a path that has not been learned yet. */
export const UNKNOWN = 0;
/** A predicate is false, or a binding is disabled. */
export const OFF = -1;
/** A predicate is true. */
export const ON = -2;

const ARENA_WORDS = 2 ** 22;
const TEST_BITS = 6;
/** Added to a leaf that must be audited before it is used. The sum is below every other link. */
const UNAUDITED = -2 * ARENA_WORDS;

/**
 * One decision tree for each predicate and binding, all in one array so that walking them allocates nothing.
 *
 * - `arena[f]` links to the root of tree f. The declared trees come first, and only they have `readers` and `paths`.
 * - A positive link is the offset of a test: `word << 16 | mask << 5 | shift`, then one link for each value.
 * - A link below ON is minus the offset of a patch: for each word, the bits to keep and then the bits to set. In a
 *   template's tree it is one of the `OfferLists`.
 * - A link below UNAUDITED is an entry that `walk` does not give until a plain run has confirmed it.
 */
export class TransitionCache {
  readonly arena = new Int32Array(ARENA_WORDS);
  /** Words in a set of trees. */
  readonly setWords: number;
  /** For each byte of a state and each pattern of changed bits in it, the set of trees that test any of them. */
  readonly readers: Int32Array;
  /** For each tree, how many paths it has learned. */
  readonly paths: Int32Array;
  /** The tests on the latest walk. */
  lastSteps = 0;
  /** Called when a tree first tests some bit, or is emptied. */
  onReshaped: (tree: number) => void = () => {};
  /** Called when leaves that `walk` has given may no longer be used. */
  onReopened: () => void = () => {};
  /** For each tree, every bit that it tests, as a state's worth of words. */
  private readonly tested: Int32Array;
  private readonly width: number;
  private used: number;
  /** A root for the trees that there is no room for, which never learn. */
  private readonly barren: number;
  /** Where the latest walk ended. */
  private lastLink = 0;

  constructor(trees: number, width: number) {
    this.width = width;
    this.setWords = wordsFor(trees);
    this.readers = new Int32Array(width * 4 * 256 * this.setWords);
    this.tested = fixedArray(trees * width);
    this.paths = new Int32Array(trees);
    this.barren = trees;
    this.used = trees + 3;
  }

  /** Whether a model is small enough for `readers` to pay. */
  static suits(trees: number, width: number): boolean {
    return wordsFor(trees) * width <= 4096;
  }

  /** Whether there is surely room for one more path, however long. */
  get hasRoom(): boolean {
    return this.used + this.width * 512 < ARENA_WORDS;
  }

  testedBy(tree: number): Int32Array {
    return this.tested.subarray(tree * this.width, (tree + 1) * this.width);
  }

  /** A tree's confirmed leaf for a state, or UNKNOWN. */
  walk(tree: number, state: Int32Array): number {
    const { arena } = this;
    let at = tree;
    let link = arena[at];
    let steps = 0;
    for (; link > 0; steps++) {
      const test = arena[link];
      at = link + 1 + ((state[test >> 16] >> test) & (test >> 5) & 255);
      link = arena[at];
    }
    this.lastSteps = steps;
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
    const { arena } = this;
    const patched = (link: number, i: number): number => (state[i] & arena[2 * i - link]) | arena[2 * i + 1 - link];
    return state.every((_, word) => patched(one, word) === patched(other, word));
  }

  /** A new tree, beyond the declared ones. */
  newRoot(): number {
    return this.hasRoom ? this.allocate(1) : this.barren;
  }

  /** Forgets all of a tree's entries. Their room is not used again. */
  empty(tree: number): void {
    this.arena[tree] = UNKNOWN;
    if (tree >= this.paths.length) return;
    this.paths[tree] = 0;
    this.onReshaped(tree);
  }

  /** A link to a new patch that keeps nothing. */
  newPatch(): number {
    return -this.allocate(2 * this.width);
  }

  /** Makes a patch take the `written` bits from `next`, or every bit. */
  fillPatch(link: number, next: Int32Array, written?: Int32Array): void {
    for (let word = 0; word < this.width; word++) {
      const mask = written ? written[word] : -1;
      this.arena[2 * word - link] = ~mask;
      this.arena[2 * word + 1 - link] = next[word] & mask;
    }
  }

  /** Adds the path that `reads` took on a state, to be audited. Gives false if it contradicts the tree. */
  learn(tree: number, reads: Iterable<Cell>, state: Int32Array, leaf: number): boolean {
    const { arena } = this;
    let link = tree;
    const isDeclared = tree < this.paths.length;
    if (isDeclared) this.paths[tree]++;
    for (const { word, shift, bits } of reads) {
      for (let low = 0; low < bits; low += TEST_BITS) {
        const mask = (1 << Math.min(TEST_BITS, bits - low)) - 1;
        const test = (word << 16) | (mask << 5) | (shift + low);
        if (arena[link] === UNKNOWN) {
          arena[link] = this.allocate(mask + 2);
          arena[arena[link]] = test;
          if (isDeclared) this.addReader(tree, word, mask << (shift + low));
        }
        if (arena[link] < 0 || arena[arena[link]] !== test) return false;
        link = arena[link] + 1 + ((state[word] >>> (shift + low)) & mask);
      }
    }
    if (arena[link] !== UNKNOWN) return false;
    arena[link] = leaf + UNAUDITED;
    return true;
  }

  /** All that it has learned, for other threads: `paths`, `tested`, and then the arena. */
  share(): Int32Array {
    const { paths, tested, arena, used } = this;
    const words = new Int32Array(new SharedArrayBuffer(4 * (paths.length + tested.length + used)));
    words.set(paths);
    words.set(tested, paths.length);
    words.set(arena.subarray(0, used), paths.length + tested.length);
    return words;
  }

  /** Takes what the same model's cache shared. This one must have learned nothing yet. */
  adopt(words: Int32Array): void {
    const { paths, tested, arena, width } = this;
    paths.set(words.subarray(0, paths.length));
    for (let at = 0; at < tested.length; at++)
      this.addReader(Math.floor(at / width), at % width, words[paths.length + at]);
    arena.set(words.subarray(paths.length + tested.length));
    this.used = words.length - paths.length - tested.length;
  }

  private allocate(words: number): number {
    this.used += words;
    return this.used - words;
  }

  private addReader(tree: number, word: number, bits: number): void {
    const { readers, setWords } = this;
    if ((bits & ~this.tested[tree * this.width + word]) === 0) return;
    this.tested[tree * this.width + word] |= bits;
    this.onReshaped(tree);
    for (let byte = 0; byte < 4; byte++) {
      const table = (word * 4 + byte) * 256 * setWords + (tree >>> 5);
      for (let bit = 1; bit < 256; bit <<= 1) {
        if (((bits >>> (8 * byte)) & bit) === 0 || (readers[table + bit * setWords] & (1 << tree)) !== 0) continue;
        for (let changed = 1; changed < 256; changed++)
          if (changed & bit) readers[table + changed * setWords] |= 1 << tree;
      }
    }
  }
}
