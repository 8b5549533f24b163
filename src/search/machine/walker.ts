import { times } from "../store/word-code.ts";
import { type Forest, OFF, UNKNOWN } from "./forest.ts";
import { type Batch, fixedArray } from "./machine.ts";
import type { Teacher } from "./teacher.ts";

/** Evaluates every tree on the state at `words[at]`, and appends the successors. */
export type Walk = (words: Int32Array, at: number, batch: Batch) => void;

interface Sizes {
  readonly width: number;
  /** The first trees are the predicates; the rest are the bindings. */
  readonly predicates: number;
  readonly trees: number;
}

interface Parts {
  readonly forest: Forest;
  readonly teacher: Teacher;
  /** The trees that must be walked at the next state, whatever changed. */
  readonly stale: Int32Array;
  /** The trees whose latest leaf is not OFF. */
  readonly on: Int32Array;
}

const RECENT_BITS = 13;
const WIDEST_HASHED = 32;

/**
 * Generates the search's inner loop, unrolled over the words of a state. Neighbours in the queue differ in few bits,
 * so it walks only the trees that test a bit which differs from the state before, and keeps the others' leaves.
 * A deep tree is first looked up by all its tested bits at once, since each step of a walk waits for the one before.
 */
export function walkerFor({ width, predicates, trees }: Sizes, parts: Parts): Walk {
  const { setWords } = parts.forest;
  const readersOf = (word: number): string =>
    times(
      4,
      (byte) => `readers[(${(word * 4 + byte) * 256} + (changed >>> ${8 * byte} & 255)) * ${setWords} + set]`,
      " | ",
    );
  // An entry of `recent` is a tree, a leaf, and the tested bits that led to it. It stays true as the tree grows.
  const key = (i: number): string => `(w${i} & tested[tree * ${width} + ${i}])`;
  const recall = `
    const ${times(width, (i) => `k${i} = ${key(i)}`, ", ")};
    const mixed = Math.imul(tree, ${multiplier(width)}) + ${times(width, (i) => `Math.imul(k${i}, ${multiplier(i)})`, " + ")} | 0;
    entry = (mixed >>> ${32 - RECENT_BITS}) * ${width + 2};
    const differs = recent[entry] ^ tree | ${times(width, (i) => `recent[entry + ${i + 2}] ^ k${i}`, " | ")};
    if (differs === 0) link = recent[entry + 1];`;
  const remember = `recent[entry] = tree; recent[entry + 1] = link; ${times(width, (i) => `recent[entry + ${i + 2}] = ${key(i)};`)}`;
  const source = `
    const { forest, teacher, stale, on, previous, leaves, recent } = parts;
    const { arena, readers, tested, deep } = forest;
    const visits = new Float64Array(new ArrayBuffer(8));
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
      visits[0]++;

      let anyUnknown = 0;
      for (let set = 0; set < ${setWords}; set++) {
        let pending = stale[set], results = on[set], unknown = 0;
        while (pending !== 0) {
          const bit = pending & -pending;
          const tree = set * 32 + 31 - Math.clz32(bit);
          pending ^= bit;
          let link = ${UNKNOWN}, entry = -1;
          ${width > WIDEST_HASHED ? "" : `if ((deep[set] & bit) !== 0) { ${recall} }`}
          if (link === ${UNKNOWN}) {
            link = arena[tree];
            while (link > 0) {
              const test = arena[link];
              link = arena[link + 1 + (previous[test >> 16] >> test & test >> 5 & 255) | 0];
            }
            if (link === ${UNKNOWN}) {
              link = teacher.answer(tree, words, at, visits[0]) | 0;
              unknown |= bit;
            }${width > WIDEST_HASHED ? "" : ` else if (entry >= 0) { ${remember} }`}
          }
          leaves[tree] = link;
          results = link === ${OFF} ? results & ~bit : results | bit;
        }
        stale[set] = unknown;
        on[set] = results;
        anyUnknown |= unknown;
      }
      if (anyUnknown !== 0) teacher.finish(words, at, visits[0]);

      batch.reserve(${trees - predicates});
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
  const recent = fixedArray(width > WIDEST_HASHED ? 0 : (width + 2) << RECENT_BITS);
  const scratch = { previous: fixedArray(width), leaves: fixedArray(trees), recent };
  return new Function("parts", source)({ ...parts, ...scratch });
}

/** An odd number with well-spread bits, different for each index. */
function multiplier(index: number): number {
  const spread = Math.imul(index + 1, 0x9e3779b1);
  return Math.imul(spread ^ (spread >>> 15), 0x85ebca6b) | 1;
}
