import { RmcError } from "../../base/errors.ts";
import type { Batch } from "../expand/batch.ts";
import { BATCH_STATES } from "../expand/expansion.ts";
import { CONTROL, type Column, keyWidthOf, type VisitedArrays } from "./arrays.ts";
import { type KeyCode, keyCodeFor } from "./key-code.ts";
import { type BatchProbe, privateProbeFor, probeFor } from "./probe.ts";
import { wordCodeFor } from "./word-code.ts";

/** How long to wait for another thread to fill a slot that it claimed, in spins and then in milliseconds. */
const SPINS = 2000;
const PATIENCE = SPINS + 30_000;
/** A table with this many slots to grow into belongs to a large search. */
const PRIVATE_FROM = 2 ** 20;

/** What is bound to particular arrays, and is replaced when any of them is. */
interface Bound {
  readonly generation: number;
  readonly probe: BatchProbe;
  readonly code: KeyCode | undefined;
}

/**
 * One thread's way into the store, and out. It takes a batch at a time: it touches every home slot so that the cache
 * misses overlap, claims the empty ones, and then takes one run of indices for all the new states, so they have no gaps.
 */
export class Inserter {
  /** After `insert`, the index of each state in the batch. */
  indices = new Int32Array(0);
  private keys = new Int32Array(0);
  private decoded = new Int32Array(0);
  private bound: Bound | undefined;

  /** Stores the states that are new. Gives false, and stores none, if there might not be room. */
  insert(arrays: VisitedArrays, { words, count }: Batch): boolean {
    const { control, levels } = arrays;
    const { size, indexBits } = arrays.table;
    const { probe, code } = this.boundTo(arrays, count);
    if (code && !code.encode(words, count, this.keys, arrays.parts, control)) return false;
    if (Atomics.add(control, CONTROL.promised, count) + count > arrays.room) {
      Atomics.sub(control, CONTROL.promised, count);
      return false;
    }
    const keys = code ? this.keys : words;
    probe.start(keys, count, size);
    let added = 0;
    for (let open = count, tries = 0; open > 0; open = probe.stillOpen(), tries++) {
      if (tries > SPINS) waitBriefly(control, tries);
      const claims = probe.claim(keys, open, size, indexBits);
      if (claims === 0) continue;
      // The keys go in before their indices, with a fence between, so that no thread finds an index too soon.
      const first = Atomics.add(control, CONTROL.count, claims);
      probe.writeKeys(keys, claims, first);
      if (levels) probe.writeStates(claims, words, levels.next.words, first - levels.next.base);
      Atomics.add(control, CONTROL.promised, 0);
      probe.writeSlots(claims, indexBits);
      added += claims;
    }
    Atomics.sub(control, CONTROL.promised, count - added);
    return true;
  }

  /** Stores states that are known to be new, in their order, from index `first` on. There must be room for them. */
  storeAt(arrays: VisitedArrays, first: number, states: Int32Array): void {
    const { width, parts, control } = arrays;
    const [count, keys] = [states.length / width, arrays.keys.subarray(first * keyWidthOf(arrays))];
    const { code } = this.boundTo(arrays, 1);
    if (code) code.encode(states, count, keys, parts, control);
    else keys.set(states);
    this.place(arrays, first, first + count);
  }

  /**
   * Enters the stored keys from index `from` up to `to` into a table that has none of them. It enters only those
   * whose home is from slot `low` up to `high`, and gives the indices of the few that did not fit there.
   */
  place(arrays: VisitedArrays, from: number, to: number, low = 0, high = arrays.table.size): number[] {
    const { size, indexBits } = arrays.table;
    const { probe } = this.boundTo(arrays, BATCH_STATES);
    const left: number[] = [];
    for (let first = from, step = this.indices.length; first < to; first += step) {
      probe.place(first, Math.min(step, to - first), size, indexBits, low, high, left);
    }
    return left;
  }

  /** The index of the state at `words[at]`, or -1. Another thread's newest states may be missed. */
  indexOf(arrays: VisitedArrays, words: Int32Array, at: number): number {
    if (words === arrays.keys) return at / arrays.width;
    const { size, indexBits } = arrays.table;
    const { probe, code } = this.boundTo(arrays, 1);
    const state = words.subarray(at, at + arrays.width);
    if (code && !code.encode(state, 1, this.keys, arrays.parts, undefined)) return -1;
    const key = code ? this.keys : state;
    probe.start(key, 1, size);
    return probe.find(key, size, indexBits);
  }

  /** The states from index `from` up to `to`, until the next call. A fingerprint store has only its frontier. */
  read(arrays: VisitedArrays, from: number, to: number): Column {
    const { code } = this.boundTo(arrays, 1);
    if (arrays.levels) return arrays.levels.frontier;
    if (code === undefined) return { words: arrays.keys, base: 0 };
    if (this.decoded.length < (to - from) * arrays.width) this.decoded = new Int32Array(2 * (to - from) * arrays.width);
    code.decode(arrays.keys, from, to, this.decoded, arrays.parts.words);
    return { words: this.decoded, base: from };
  }

  private boundTo(arrays: VisitedArrays, count: number): Bound {
    if (this.bound?.generation === arrays.generation && count <= this.indices.length) return this.bound;
    if (count > this.indices.length) {
      this.indices = new Int32Array(2 * Math.max(BATCH_STATES, count));
      this.keys = new Int32Array(2 * this.indices.length);
    }
    const { generation, width, coding, keys: stored } = arrays;
    const [keyWidth, { slots }, { indices }] = [keyWidthOf(arrays), arrays.table, this];
    const copyState = wordCodeFor(width).copy;
    const parts = { ...wordCodeFor(keyWidth), keyWidth, width, copyState, slots, stored, indices };
    const probe = slots.length < PRIVATE_FROM ? probeFor(parts) : privateProbeFor(parts, String(performance.now()));
    this.bound = { generation, probe, code: keyCodeFor(coding, width) };
    return this.bound;
  }
}

function waitBriefly(control: Int32Array, tries: number): void {
  if (tries > PATIENCE) throw new RmcError("worker-failed", "A worker thread stopped while it was storing a state.");
  Atomics.wait(control, CONTROL.halt, Atomics.load(control, CONTROL.halt), 1);
}
