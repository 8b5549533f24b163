import { fixedArray } from "../expand/bits.ts";
import { BATCH_STATES, type Expansion } from "../expand/expansion.ts";
import { times } from "../visited/word-code.ts";
import type { MissHandler } from "./misses.ts";
import { PLAN, type Shortcuts } from "./shortcuts.ts";
import { OFF, ON, type TransitionCache, UNAUDITED, UNKNOWN } from "./transition-cache.ts";

/** Does the work of `expandRun`, into the expansion that it was made for. */
export type CachedLoop = (words: Int32Array, at: number, most: number) => void;

export interface LoopParts {
  /** Its first trees are the predicates, and the rest are the bindings. */
  readonly cache: TransitionCache;
  readonly misses: MissHandler;
  readonly expansion: Expansion;
  /** The trees whose latest leaf is not OFF. */
  readonly on: Int32Array;
  /** 1 for each tree that is a template's, if any is. */
  readonly templates: Uint8Array | undefined;
}

/** A loop over more words of a set of trees than this stays a loop. */
const MOST_UNROLLED = 1;
/**
 * The first runs begin as if every word had changed, and take the slow paths. Otherwise V8 compiles the loop without some
 * code that is needed only later, and once it has had to drop that version it may take minutes to make another.
 */
const PRIMING_RUNS = 6;

/**
 * Generates the search's inner loop, unrolled over the words of a state. Neighbours in the queue differ in few bits,
 * so it walks only the trees that test a bit which differs from the state before, and keeps the others' leaves.
 * `| 0` spares an index its overflow check. V8 may miss that an array is a constant if it first loads it inside a loop.
 */
export function cachedLoopFor(predicates: number, parts: LoopParts, shortcuts: Shortcuts): CachedLoop {
  const {
    declared,
    readers: { setWords },
  } = parts.cache;
  const { width, markWords } = parts.expansion;
  const eachSet = (from: number, body: string): string =>
    setWords - from > MOST_UNROLLED
      ? `for (let set = ${from}; set < ${setWords}; set++) { ${body} }`
      : times(setWords - from, (i) => `{ const set = ${from + i}; ${body} }`);
  const readersOf = (word: number): string =>
    times(
      4,
      (byte) => `readers[(${(word * 4 + byte) * 256} + (changed${word} >>> ${8 * byte} & 255)) * ${setWords} + set]`,
      " | ",
    );

  const differs = times(shortcuts.keys, (i) => `slots[slot + ${i + 1} | 0] ^ k${i}`, " | ");
  const findLeaf = `
    const plan = Math.imul(tree, ${shortcuts.stride}), shift = plans[plan + ${PLAN.shift} | 0];
    plans[plan + ${PLAN.lookups} | 0]++;
    let leaf = 0, slot = 0;
    if (shift === 0) {
      let steps = 0;
      for (leaf = arena[tree]; leaf > 0; steps = steps + 1 | 0) {
        const test = arena[leaf];
        leaf = arena[leaf + 1 + (state[test >>> 16] >> test & test >> 5 & 255) | 0];
      }
      plans[plan + ${PLAN.steps} | 0] += steps;
    } else {
      ${shortcuts.slotSource}
      leaf = slots[slot];
      if ((${differs}) !== 0) leaf = ${UNKNOWN};
    }
    if (leaf === ${UNKNOWN} || leaf < least) leaf = slowPaths[Math.min(shift, 1)](tree, slot) | 0;`;

  const lookUp = `
    let pending = stale[set], results = on[set];
    stale[set] = 0;
    ${times(width, (i) => `if (changed${i} !== 0) pending |= ${readersOf(i)};`)}
    while (pending !== 0) {
      const bit = pending & (0 - pending | 0);
      const tree = set * 32 + 31 - Math.clz32(bit);
      pending ^= bit;
      ${findLeaf}
      leaves[tree] = leaf;
      results = leaf === ${OFF} ? results & ~bit : results | bit;
    }
    on[set] = results;
    marks[mark + 1 + set | 0] = results;`;

  const patched = (i: number): string => `w${i} & arena[patch + ${2 * i} | 0] | arena[patch + ${2 * i + 1} | 0]`;
  const appendOne = (leaf: string, binding: string): string => `
    const patch = 0 - ${leaf} | 0, to = Math.imul(count, ${width});
    ${times(width, (i) => `out[to + ${i} | 0] = ${patched(i)};`)}
    bindings[count] = ${binding};
    count = count + 1 | 0;`;
  // The rules on offer are not declared trees, so each is walked for every state. There is no bound on how many.
  const offer = `
    function offer(list, count) {
      expansion.count = count;
      expansion.reserve(list.length + ${declared});
      const { words: out, bindings } = expansion;
      const ${times(width, (i) => `w${i} = state[${i}]`, ", ")};
      for (let at = 0; at < list.length; at += 3) {
        if (list[at + 2] !== 0 && (state[list[at + 1]] & list[at + 2]) === 0) continue;
        const leaf = misses.leafOf(list[at]);
        if (leaf === ${OFF}) continue;
        ${appendOne("leaf", "list[at]")}
      }
      return count;
    }`;
  const appendOffered = `
    if (templates[tree] === 1) {
      count = offer(lists[${ON - 1} - leaves[tree]], count);
      continue;
    }
    const { words: out, bindings } = expansion;`;
  const append = `
    let enabled = set === ${predicates >>> 5} ? on[set] & ${-1 << predicates} : on[set];
    while (enabled !== 0) {
      const tree = set * 32 + 31 - Math.clz32(enabled & (0 - enabled | 0));
      enabled &= enabled - 1 | 0;
      ${parts.templates ? appendOffered : ""}
      ${appendOne("leaves[tree]", `tree - ${predicates}`)}
    }`;

  const source = `
    const { cache, misses, expansion, on, leaves, templates, slowPaths, plans: allPlans, slots: allSlots } = parts;
    const { lists } = misses.trees.offers;
    const { arena, readers: { table: readers } } = cache, { state, trees: { stale } } = misses, { words: out, bindings, marks } = expansion;
    ${parts.templates ? offer : ""}
    function step(words, at, mark, count, least) {
      const plans = allPlans, slots = allSlots;
      ${times(width, (i) => `const w${i} = words[at + ${i}], changed${i} = w${i} ^ state[${i}]; state[${i}] = w${i};`)}
      ${eachSet(0, lookUp)}
      ${eachSet(predicates >>> 5, append)}
      return (marks[mark] = count);
    }
    let runs = 0;
    return function walk(words, at, most) {
      const isPriming = runs < ${PRIMING_RUNS}, least = isPriming ? 0 : ${UNAUDITED};
      let parent = 0, count = 0;
      if (isPriming) runs++;
      for (let word = 0; isPriming && word < ${width}; word++) state[word] = ~words[at + word];
      expansion.begin();
      for (; parent < most && count < ${BATCH_STATES}; parent++, at += ${width}) {
        count = step(words, at, parent * ${markWords}, count, least);
        if (!misses.hasRun) continue;
        misses.finish();
        if (expansion.isOverdue()) most = 0;
      }
      expansion.parents = parent;
      expansion.count = count;
    };`;
  const { cache, misses } = parts;
  const { plans, slots } = shortcuts;
  const answer = (tree: number): number => cache.walk(tree, misses.state) || misses.answer(tree);
  // Called from one place, these are not compiled into the loop, which would then be compiled again as they change.
  const slowPaths = [answer, (tree: number, slot: number): number => shortcuts.fill(tree, slot)];
  return new Function("parts", source)({ ...parts, slowPaths, plans, slots, leaves: fixedArray(declared) });
}
