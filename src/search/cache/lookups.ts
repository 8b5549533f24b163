import { fixedArray } from "../expand/bits.ts";
import { times } from "../visited/word-code.ts";
import type { MissHandler } from "./misses.ts";
import { type TransitionCache, UNKNOWN } from "./transition-cache.ts";

/** Gives a tree's leaf for the current state. */
export type Lookup = () => number;

const SLOTS_PER_PATH = 16;
const SLOT_BITS = { least: 8, most: 15 };

/** One lookup for each tree. It walks the tree, until that has cost `shortcutAfter` steps and earned a shortcut. */
export function lookupsFor(cache: TransitionCache, misses: MissHandler, shortcutAfter: number): Lookup[] {
  const slots = new Map<number, Int32Array>();
  const walker = (tree: number): Lookup => {
    let cost = 0;
    slots.delete(tree);
    const lookUp: Lookup = () => {
      const leaf = cache.walk(tree, misses.state);
      if (cache.lastSteps > 1) cost += cache.lastSteps - 1;
      if (cost > shortcutAfter) lookups[tree] = shortcutFor(cache, misses, tree, slots);
      return leaf === UNKNOWN ? misses.answer(tree) : leaf;
    };
    // V8 would inline a plain closure into the walker, and compile the walker again when the first shortcut came.
    return lookUp.bind(undefined);
  };
  const lookups = Array.from(cache.paths, (_, tree) => walker(tree));
  cache.onReshaped = (tree) => {
    lookups[tree] = walker(tree);
  };
  cache.onReopened = () => {
    for (const own of slots.values()) own.fill(UNKNOWN);
  };
  return lookups;
}

/**
 * Generates a cache in front of one tree, keyed by all the bits that the tree tests. Each step of a walk must wait
 * for the one before, whereas this takes a few independent instructions however deep the tree is. It is valid until
 * the tree first tests another bit.
 */
function shortcutFor(
  cache: TransitionCache,
  misses: MissHandler,
  tree: number,
  allSlots: Map<number, Int32Array>,
): Lookup {
  const keys = [...cache.testedBy(tree)].flatMap((mask, word) => (mask === 0 ? [] : [`state[${word}] & ${mask}`]));
  const wanted = Math.ceil(Math.log2(SLOTS_PER_PATH * cache.paths[tree]));
  const bits = Math.min(SLOT_BITS.most, Math.max(SLOT_BITS.least, wanted));
  // A slot is a leaf, and then the words that led to it.
  const slots = fixedArray((keys.length + 1) << bits);
  allSlots.set(tree, slots);
  const fill = (slot: number): number => {
    slots[slot] = cache.walk(tree, misses.state);
    return slots[slot] === UNKNOWN ? misses.answer(tree) : slots[slot];
  };
  const each = (text: (index: number) => string, separator: string): string => times(keys.length, text, separator);
  const source = `
    const { state, slots, fill } = parts;
    return function shortcut() {
      const ${each((i) => `k${i} = ${keys[i]}`, ", ")};
      let mixed = 0;
      ${each((i) => `mixed = Math.imul(mixed ^ k${i}, 0x9e3779b1 | 0); mixed ^= mixed >>> 15;`, "\n")}
      const slot = (Math.imul(mixed, 0x85ebca6b | 0) >>> ${32 - bits}) * ${keys.length + 1};
      const leaf = slots[slot];
      if (leaf !== ${UNKNOWN} && (${each((i) => `slots[slot + ${i + 1}] ^ k${i}`, " | ")}) === 0) return leaf;
      ${each((i) => `slots[slot + ${i + 1}] = k${i};`, " ")}
      return fill(slot);
    };`;
  // Bound, `fill` is compiled once rather than into every shortcut.
  return new Function("parts", source)({ state: misses.state, slots, fill: fill.bind(undefined) });
}
