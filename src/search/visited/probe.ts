import type { WordCode } from "./word-code.ts";

/** The arrays and sizes that stay the same from one batch to the next. */
export interface ProbeParts extends WordCode {
  readonly keyWidth: number;
  /** Words in a state, and the code that copies one. */
  readonly width: number;
  readonly copyState: WordCode["copy"];
  readonly slots: Int32Array;
  /** The keys of the stored states. */
  readonly stored: Int32Array;
  /** Receives the index of each state in the batch. */
  readonly indices: Int32Array;
}

/** The steps of storing a batch. Each is one tight loop. `size` and `bits` are the table's. */
export interface BatchProbe {
  /** Hashes `count` keys, marks them open, and loads their home slots so that the cache misses overlap. */
  start(keys: Int32Array, count: number, size: number): number;
  /**
   * Takes each of the `open` keys as far as a slot that may be its own, or claims an empty one. Gives the number of
   * claims. A key stays open if that slot is not filled yet, or proves to be another's.
   */
  claim(keys: Int32Array, open: number, size: number, bits: number): number;
  /** How many keys the last `claim` left open. */
  stillOpen(): number;
  /** Stores the claimed keys, numbering their states from `first`. */
  writeKeys(keys: Int32Array, claims: number, first: number): void;
  /** Copies the claimed states themselves into a column, from its `first` state on. */
  writeStates(claims: number, states: Int32Array, column: Int32Array, first: number): void;
  /** Fills the claimed slots. */
  writeSlots(claims: number, bits: number): void;
  /**
   * Gives slots to `count` stored keys from state `first` on, which are known to have none. It takes only those whose home
   * is from slot `low` up to `high`, where no other thread may write. Any that would go past those are added to `left`.
   */
  place(first: number, count: number, size: number, bits: number, low: number, high: number, left: number[]): number;
  /** The index of the state whose key `start` hashed first, or -1. */
  find(keys: Int32Array, size: number, bits: number): number;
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
  const { keyWidth, width, copyState, slots, stored, indices, hashAll, equal, copy } = parts;
  const { compareExchange } = Atomics;
  const scratch = (): Int32Array => new Int32Array(indices.length);
  const hashes = scratch();
  /** For each key, the slot that its probe has reached. */
  const places = scratch();
  const open = scratch();
  const claimed = scratch();
  const likely = scratch();
  let leftOpen = 0;

  return {
    start(keys, count, size) {
      hashAll(keys, 0, count, hashes);
      const scale = size / 2 ** 32;
      for (let key = 0; key < count; key++) {
        places[key] = (hashes[key] >>> 0) * scale;
        open[key] = key;
      }
      // The result is of no use. Returning it stops the compiler from dropping the loads.
      let touched = 0;
      for (let key = 0; key < count; key++) touched ^= slots[places[key]];
      return touched;
    },

    claim(keys, count, size, bits) {
      const unfilled = ~(-1 << bits);
      let claims = 0;
      let kept = 0;
      let matches = 0;
      for (let i = 0; i < count; i++) {
        const key = open[i];
        const tag = hashes[key] << bits;
        let slot = places[key];
        for (; ; slot = (slot + 1) | 0) {
          if (slot === size) slot = 0;
          let found = slots[slot];
          if (found === 0) {
            found = compareExchange(slots, slot, 0, tag | unfilled) | 0;
            if (found === 0) {
              claimed[claims++] = key;
              break;
            }
          }
          if ((found & ~unfilled) !== tag) continue;
          indices[key] = (found & unfilled) - 1;
          if ((found & unfilled) === unfilled) open[kept++] = key;
          else likely[matches++] = key;
          break;
        }
        places[key] = slot;
      }
      // Nearly all of these are equal, so the processor runs ahead and their cache misses overlap too.
      for (let i = 0; i < matches; i++) {
        const key = likely[i];
        const differs = Number(!equal(keys, key * keyWidth, stored, indices[key] * keyWidth));
        places[key] += differs;
        open[kept] = key;
        kept += differs;
      }
      leftOpen = kept;
      return claims;
    },

    stillOpen: () => leftOpen,

    writeKeys(keys, claims, first) {
      for (let i = 0; i < claims; i++) {
        copy(keys, claimed[i] * keyWidth, stored, (first + i) * keyWidth);
        indices[claimed[i]] = first + i;
      }
    },

    writeStates(claims, states, column, first) {
      for (let i = 0; i < claims; i++) copyState(states, claimed[i] * width, column, (first + i) * width);
    },

    writeSlots(claims, bits) {
      for (let i = 0; i < claims; i++) {
        const key = claimed[i];
        slots[places[key]] = (hashes[key] << bits) | (indices[key] + 1);
      }
    },

    place(first, count, size, bits, low, high, left) {
      hashAll(stored, first * keyWidth, count, hashes);
      const scale = size / 2 ** 32;
      let own = 0;
      for (let key = 0; key < count; key++) {
        places[own] = (hashes[key] >>> 0) * scale;
        open[own] = key;
        own += Number((places[own] - low) >>> 0 < high - low);
      }
      let touched = 0;
      for (let i = 0; i < own; i++) touched ^= slots[places[i]];
      for (let i = 0; i < own; i++) {
        let slot = places[i];
        while (slot < high && slots[slot] !== 0) slot = slot + 1 === size && low === 0 ? 0 : slot + 1;
        if (slot === high) left.push(first + open[i]);
        else slots[slot] = (hashes[open[i]] << bits) | (first + open[i] + 1);
      }
      return touched;
    },

    find(keys, size, bits) {
      for (let slot = places[0]; slots[slot] !== 0; slot = (slot + 1) % size) {
        const index = (slots[slot] & ~(-1 << bits)) - 1;
        const mayBe = (slots[slot] ^ (hashes[0] << bits)) >>> bits === 0 && index + 1 !== ~(-1 << bits);
        if (mayBe && equal(keys, 0, stored, index * keyWidth)) return index;
      }
      return -1;
    },
  };
}
