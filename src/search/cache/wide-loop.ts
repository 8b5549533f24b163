import { hasBit, setBit } from "../expand/bits.ts";
import { BATCH_STATES } from "../expand/expansion.ts";
import type { CachedLoop, LoopParts } from "./loop.ts";
import { OFF, UNKNOWN } from "./transition-cache.ts";

/** The search's inner loop for a model too wide to unroll. It does what `cachedLoopFor` generates, with no shortcuts. */
export function wideLoopFor(predicates: number, { cache, misses, expansion, on }: LoopParts): CachedLoop {
  const { width, marks, markWords } = expansion;
  const { state, trees } = misses;
  const { stale } = trees;
  const { ofWord, tested, setWords } = cache.readers;
  const leaves = new Int32Array(cache.declared);
  const pending = new Int32Array(setWords);

  const moveTo = (words: Int32Array, at: number): void => {
    pending.set(stale);
    stale.fill(0);
    for (let word = 0; word < width; word++) {
      const changed = words[at + word] ^ state[word];
      if (changed === 0) continue;
      state[word] ^= changed;
      for (const tree of ofWord[word]) if (changed & (tested[tree].get(word) as number)) setBit(pending, tree, true);
    }
  };
  const append = (binding: number, leaf: number): void => {
    if (leaf === OFF) return;
    const to = expansion.add(binding);
    cache.patches.apply(leaf, state, expansion.words, to);
  };
  // All plain answers share one patch, so each is used before the next tree is looked up.
  const visit = (tree: number): void => {
    if (hasBit(pending, tree)) {
      const leaf = cache.walk(tree, state);
      leaves[tree] = leaf === UNKNOWN ? misses.answer(tree) : leaf;
      setBit(on, tree, leaves[tree] !== OFF);
    }
    if (tree < predicates) return;
    if (!trees.at(tree).isTemplate) append(tree - predicates, leaves[tree]);
    else for (const rule of trees.offers.offeredAt(leaves[tree], state)) append(rule, misses.leafOf(rule));
  };

  return (words, at, most) => {
    let parent = 0;
    expansion.count = 0;
    expansion.begin();
    for (let isOverdue = false; parent < most && expansion.count < BATCH_STATES && !isOverdue; parent++) {
      moveTo(words, at + parent * width);
      for (let set = 0; set < setWords; set++) {
        for (let bits = pending[set] | on[set]; bits !== 0; bits &= bits - 1) {
          visit(32 * set + 31 - Math.clz32(bits & -bits));
        }
      }
      marks[parent * markWords] = expansion.count;
      marks.set(on, parent * markWords + 1);
      if (!misses.hasRun) continue;
      misses.finish();
      isOverdue = expansion.isOverdue();
    }
    expansion.parents = parent;
  };
}
