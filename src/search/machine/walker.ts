import { times } from "../store/word-code.ts";
import { type Forest, OFF } from "./forest.ts";
import type { Lookup } from "./lookups.ts";
import { type Batch, fixedArray } from "./machine.ts";

/** Evaluates every tree on the state at `words[at]`, and appends the successors. The batch must have room. */
export type Walk = (words: Int32Array, at: number, batch: Batch) => void;

interface Sizes {
  readonly width: number;
  /** The first trees are the predicates; the rest are the bindings. */
  readonly predicates: number;
  readonly trees: number;
}

interface Parts {
  readonly forest: Forest;
  readonly lookups: readonly Lookup[];
  /** The state that the lookups read, which stays until the next one replaces it. */
  readonly previous: Int32Array;
  /** The trees that must be walked at the next state, whatever changed. */
  readonly stale: Int32Array;
  /** The trees whose latest leaf is not OFF. */
  readonly on: Int32Array;
}

/**
 * Generates the search's inner loop, unrolled over the words of a state. Neighbours in the queue differ in few bits,
 * so it walks only the trees that test a bit which differs from the state before, and keeps the others' leaves.
 */
export function walkerFor({ width, predicates, trees }: Sizes, parts: Parts): Walk {
  const { setWords } = parts.forest;
  const readersOf = (word: number): string =>
    times(
      4,
      (byte) => `readers[(${(word * 4 + byte) * 256} + (changed >>> ${8 * byte} & 255)) * ${setWords} + set]`,
      " | ",
    );
  const source = `
    const { forest, stale, on, lookups, previous, leaves } = parts;
    const { arena, readers } = forest;
    return function walk(words, at, batch) {
      const ${times(width, (i) => `w${i} = words[at + ${i}]`, ", ")};
      let changed = 0;
      ${times(
        width,
        (i) => `if ((changed = w${i} ^ previous[${i}]) !== 0) {
          previous[${i}] = w${i};
          for (let set = 0; set < ${setWords}; set++) stale[set] |= ${readersOf(i)};
        }`,
      )}

      for (let set = 0; set < ${setWords}; set++) {
        let pending = stale[set], results = on[set];
        stale[set] = 0;
        while (pending !== 0) {
          const bit = pending & -pending;
          const tree = set * 32 + 31 - Math.clz32(bit);
          pending ^= bit;
          const leaf = lookups[tree]() | 0;
          leaves[tree] = leaf;
          results = leaf === ${OFF} ? results & ~bit : results | bit;
        }
        on[set] = results;
      }

      const out = batch.words, bindings = batch.bindings;
      let count = batch.count;
      for (let set = ${predicates >>> 5}; set < ${setWords}; set++) {
        let enabled = set === ${predicates >>> 5} ? on[set] & ${-1 << predicates} : on[set];
        while (enabled !== 0) {
          const tree = set * 32 + 31 - Math.clz32(enabled & -enabled);
          enabled &= enabled - 1 | 0;
          const patch = 0 - leaves[tree] | 0, to = count * ${width};
          ${times(width, (i) => `out[to + ${i}] = w${i} & arena[patch + ${2 * i}] | arena[patch + ${2 * i + 1}];`)}
          bindings[count++] = tree - ${predicates};
        }
      }
      batch.count = count;
    };`;
  return new Function("parts", source)({ ...parts, leaves: fixedArray(trees) });
}
