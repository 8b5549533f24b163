import { fixedArray } from "../expand/bits.ts";
import { hashSource, times } from "../visited/word-code.ts";
import type { MissHandler } from "./misses.ts";
import { type TransitionCache, UNKNOWN } from "./transition-cache.ts";

/** Where each tree's fields lie in `plans`. A `shift` of 0 says that it has no shortcut. The keys' masks and words follow. */
export const PLAN = { shift: 0, base: 1, lookups: 2, steps: 3, fills: 4, masks: 5 } as const;

const MOST_KEYS = 8;
const SLOT_BITS = { least: 6, most: 14 };
const POOL_WORDS = 2 ** 21;
/** A shortcut costs about as much as this many steps of a walk. */
const STEPS_PER_LOOKUP = 2;
/** The share of lookups that miss a shortcut at which it grows, and at which one that cannot grow is given up. */
const MISSING = { grows: 1 / 64, ends: 1 / 8 };

/**
 * A hashed cache in front of each tree that is deep and much used, keyed by all the bits that the tree tests. Each step
 * of a walk must wait for the one before, whereas this takes a few independent instructions however deep the tree is.
 * A slot is a leaf, and then the keys that led to it.
 */
export class Shortcuts {
  readonly plans: Int32Array;
  readonly slots = fixedArray(POOL_WORDS);
  /** Words in a tree's plan, and in its key. */
  readonly stride: number;
  readonly keys: number;
  private readonly cache: TransitionCache;
  private readonly misses: MissHandler;
  private readonly worth: number;
  private readonly givenUp = new Set<number>();
  private used = 0;

  /** A tree gets one when that would have saved `worth` steps. */
  constructor(cache: TransitionCache, misses: MissHandler, worth: number) {
    this.cache = cache;
    this.misses = misses;
    this.worth = worth;
    this.keys = Math.min(MOST_KEYS, cache.width);
    this.stride = PLAN.masks + 2 * this.keys;
    this.plans = fixedArray(cache.declared * this.stride);
    cache.onReshaped = (tree) => this.renew(tree);
    // One from the start, so that V8 has seen the code for a shortcut by the time that it compiles the loop.
    if (cache.declared > 0) this.resize(0, SLOT_BITS.least);
  }

  /** Statements that declare the keys of the plan at `plan`, and set `slot`. They need `state`, and its words as `w0` on. */
  get slotSource(): string {
    const { keys, cache } = this;
    const word = (i: number): string =>
      cache.width > keys ? `state[plans[plan + ${PLAN.masks + keys + i}]]` : `w${i}`;
    return `
      const ${times(keys, (i) => `k${i} = ${word(i)} & plans[plan + ${PLAN.masks + i} | 0]`, ", ")};
      ${hashSource(Array.from({ length: keys }, (_, i) => `k${i}`))}
      slot = plans[plan + ${PLAN.base} | 0] + Math.imul(hash >>> shift, ${keys + 1}) | 0;`;
  }

  /** Gives the leaf that a slot lacked, for the state being visited. */
  fill(tree: number, slot: number): number {
    const { plans, slots, keys, misses } = this;
    const plan = tree * this.stride;
    plans[plan + PLAN.fills]++;
    for (let key = 0; key < keys; key++) {
      slots[slot + 1 + key] = misses.state[plans[plan + PLAN.masks + keys + key]] & plans[plan + PLAN.masks + key];
    }
    slots[slot] = this.cache.walk(tree, misses.state);
    return slots[slot] === UNKNOWN ? misses.answer(tree) : slots[slot];
  }

  /** Call now and then. It starts, enlarges and ends shortcuts, by how each tree has fared. */
  review(): void {
    for (let tree = 0; tree < this.cache.declared; tree++) {
      const plan = this.plans.subarray(tree * this.stride, (tree + 1) * this.stride);
      const bits = plan[PLAN.shift] === 0 ? 0 : 32 - plan[PLAN.shift];
      const [lookups, fills] = [plan[PLAN.lookups], plan[PLAN.fills]];
      if (bits === 0 && !this.givenUp.has(tree)) {
        const saving = plan[PLAN.steps] - STEPS_PER_LOOKUP * lookups;
        if (saving >= this.worth) this.resize(tree, SLOT_BITS.least);
        else if (saving > 0) continue;
      } else if (bits > 0) {
        if (fills < 2 ** bits && lookups < 2 ** 30) continue;
        if (fills > MISSING.grows * lookups && bits < SLOT_BITS.most) this.resize(tree, bits + 2);
        else if (fills > MISSING.ends * lookups) this.giveUp(tree);
      }
      plan.fill(0, PLAN.lookups, PLAN.masks);
    }
  }

  /** Call when leaves that the trees have given may no longer be used. */
  clear(): void {
    this.slots.fill(UNKNOWN, 0, this.used);
  }

  private resize(tree: number, bits: number): void {
    const words = (this.keys + 1) << bits;
    if (this.used + words > POOL_WORDS) this.giveUp(tree);
    else {
      this.plans.set([32 - bits, this.used], tree * this.stride + PLAN.shift);
      this.used += words;
      this.renew(tree);
    }
  }

  private giveUp(tree: number): void {
    this.plans[tree * this.stride + PLAN.shift] = 0;
    this.givenUp.add(tree);
  }

  /** Empties a tree's shortcut, and keys it by the bits that the tree now tests. */
  private renew(tree: number): void {
    const { keys, cache } = this;
    const plan = this.plans.subarray(tree * this.stride, (tree + 1) * this.stride);
    if (plan[PLAN.shift] === 0) return;
    const tested = cache.readers.tested[tree];
    const words = cache.width > keys ? [...tested.keys()] : Array.from({ length: keys }, (_, word) => word);
    if (words.length > keys) this.giveUp(tree);
    else {
      for (const [key, word] of words.entries()) {
        plan[PLAN.masks + key] = tested.get(word) ?? 0;
        plan[PLAN.masks + keys + key] = word;
      }
      this.slots.fill(UNKNOWN, plan[PLAN.base], plan[PLAN.base] + ((keys + 1) << (32 - plan[PLAN.shift])));
    }
  }
}
