import type { WordCode } from "./word-code.ts";

/** The arrays and sizes that stay the same from one batch to the next. */
export interface ProbeParts extends WordCode {
  readonly width: number;
  readonly exact: boolean;
  readonly slots: Int32Array;
  readonly stride: number;
  /** The stored states, which only an exact store compares with. */
  readonly stored: Int32Array;
  /** The batch's states. */
  readonly words: Int32Array;
  /** Receives the index of each state in the batch. */
  readonly indices: Int32Array;
  readonly shardStart: (hash: number, stride: number) => number;
  readonly homeOf: (hash: number, scale: number) => number;
}

/** The steps of storing a batch. Each is one tight loop. */
export interface BatchProbe {
  /** Hashes the first `count` states, marks them open, and loads their home slots so that the cache misses overlap. */
  start(count: number, scale: number): number;
  /**
   * Finds or claims a slot for each of the `open` states, and gives the number of claims, or -1 if a shard is full.
   * A state that meets an unfilled slot with its own hash stays open.
   */
  claim(open: number, scale: number): number;
  /** How many states the last `claim` left open. */
  stillOpen(): number;
  /** Copies the claimed states into `column`, from word `at`. */
  writeStates(claims: number, column: Int32Array, at: number): void;
  /** Fills the claimed slots, numbering their states from `first`. */
  writeIndices(claims: number, first: number): void;
}

/**
 * A private copy of `probeFor`. V8 treats the constants of a function that has one instance as true constants, so in
 * the copy each array access loses its type check and two loads. It costs a compilation, so it is for large searches.
 */
export function privateProbeFor(parts: ProbeParts, tag: string): BatchProbe {
  return new Function(`"use strict"; return ${probeFor} // ${tag}`)()(parts);
}

/** This function must use nothing from outside itself but `parts`, because it is copied as text. */
export function probeFor(parts: ProbeParts): BatchProbe {
  const { width, exact, slots, stride, stored, words, indices, hashAll, equal, copy, shardStart, homeOf } = parts;
  const { compareExchange } = Atomics;
  const slotWords = exact ? 2 : 3;
  const hashes = new Int32Array(2 * indices.length);
  /** For each state, the slot that its probe has reached. */
  const places = new Int32Array(indices.length);
  const open = new Int32Array(indices.length);
  const claimed = new Int32Array(indices.length);
  let leftOpen = 0;

  return {
    start(count, scale) {
      hashAll(words, count, hashes);
      for (let state = 0; state < count; state++) {
        const hash = hashes[2 * state];
        places[state] = shardStart(hash, stride) + homeOf(hash, scale) * slotWords;
        open[state] = state;
      }
      // A probe often runs into the next cache line, so a slot a little further on is loaded too.
      // The result is of no use. Returning it stops the compiler from dropping the loads.
      let touched = 0;
      for (let state = 0; state < count; state++) touched ^= slots[places[state]] ^ slots[(places[state] + 6) | 0];
      return touched;
    },

    claim(count, scale) {
      const size = (3 << scale) * slotWords;
      let claims = 0;
      let kept = 0;
      for (let i = 0; i < count; i++) {
        const state = open[i];
        const hash = hashes[2 * state];
        const start = shardStart(hash, stride);
        const end = (start + size) | 0;
        for (let slot = places[state], lapped = false; ; slot = (slot + slotWords) | 0) {
          if (slot === end) {
            if (lapped) return -1;
            lapped = true;
            slot = start;
          }
          let found = slots[slot];
          if (found === 0) {
            found = compareExchange(slots, slot, 0, hash) | 0;
            if (found === 0) {
              places[state] = slot;
              claimed[claims++] = state;
              break;
            }
          }
          if (found !== hash) continue;
          const index = (exact ? slots[slot + 1] : Atomics.load(slots, slot + 1) | 0) - 1;
          if (index < 0) {
            places[state] = slot;
            open[kept++] = state;
            break;
          }
          if (exact ? equal(words, state * width, stored, index * width) : slots[slot + 2] === hashes[2 * state + 1]) {
            indices[state] = index;
            break;
          }
        }
      }
      leftOpen = kept;
      return claims;
    },

    stillOpen: () => leftOpen,

    writeStates(claims, column, at) {
      for (let i = 0; i < claims; i++) {
        const state = claimed[i];
        copy(words, state * width, exact ? stored : column, at + i * width);
        if (!exact) slots[places[state] + 2] = hashes[2 * state + 1];
      }
    },

    writeIndices(claims, first) {
      for (let i = 0; i < claims; i++) {
        slots[places[claimed[i]] + 1] = first + i + 1;
        indices[claimed[i]] = first + i;
      }
    },
  };
}
