import { wordsFor } from "../expand/bits.ts";

/** Which of the declared trees test which bits of a state. Only those need another look when the bits change. */
export class Readers {
  /** Words in a set of trees. */
  readonly setWords: number;
  /** For each tree, the bits that it tests, by word. */
  readonly tested: readonly Map<number, number>[];
  /** For each word of a state, the trees that test it. */
  readonly ofWord: readonly number[][];
  /** If asked for: for each byte of a state and each pattern of changed bits in it, the set of trees that test any of them. */
  readonly table: Int32Array;

  constructor(trees: number, width: number, hasTable: boolean) {
    this.setWords = wordsFor(trees);
    this.tested = Array.from({ length: trees }, () => new Map());
    this.ofWord = Array.from({ length: width }, () => []);
    this.table = new Int32Array(hasTable ? width * 4 * 256 * this.setWords : 0);
  }

  /** Says whether any of the bits is new to the tree. */
  add(tree: number, word: number, bits: number): boolean {
    const { table, setWords } = this;
    const before = this.tested[tree].get(word) ?? 0;
    const added = bits & ~before;
    if (added === 0) return false;
    if (before === 0) this.ofWord[word].push(tree);
    this.tested[tree].set(word, before | bits);
    for (let byte = 0; byte < 4 && table.length > 0; byte++) {
      const [own, first] = [(added >>> (8 * byte)) & 255, (word * 4 + byte) * 256 * setWords + (tree >>> 5)];
      for (let changed = 1; own !== 0 && changed < 256; changed++) {
        if (changed & own) table[first + changed * setWords] |= 1 << tree;
      }
    }
    return true;
  }
}
