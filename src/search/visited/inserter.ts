import { RmcError } from "../../base/errors.ts";
import type { Batch } from "../expand/batch.ts";
import { CONTROL, type VisitedArrays } from "./arrays.ts";
import { type BatchProbe, privateProbeFor, probeFor } from "./probe.ts";
import { homeOf, shardStart, shardWords } from "./table.ts";
import { type WordCode, wordCodeFor } from "./word-code.ts";

/** How long to wait for another thread to fill a slot that it claimed, in spins and then in milliseconds. */
const SPINS = 2000;
const PATIENCE = SPINS + 30_000;

/**
 * One thread's way into the store. It takes a batch at a time: it touches every home slot so that the cache misses
 * overlap, claims the empty ones, and then takes one run of indices for all the new states, so they have no gaps.
 */
export class Inserter {
  /** After `insert`, the index of each state in the batch. */
  indices = new Int32Array(0);
  private readonly code: WordCode;
  private readonly hashes = new Int32Array(2);
  private readonly one: Int32Array;
  /** The probe is bound to particular arrays, and is replaced when any of them is. */
  private bound: { probe: BatchProbe; generation: number; words: Int32Array } | undefined;

  constructor(width: number, exact: boolean) {
    this.code = wordCodeFor(width, exact);
    this.one = new Int32Array(width);
  }

  /** Stores the states that are new. Gives false, and stores nothing, if there might not be room. */
  insert(arrays: VisitedArrays, batch: Batch): boolean {
    const { control } = arrays;
    const { count } = batch;
    if (Atomics.add(control, CONTROL.promised, count) + count > arrays.room) {
      Atomics.sub(control, CONTROL.promised, count);
      return false;
    }
    const probe = this.probeFor(arrays, batch);
    const { scale } = arrays.table;
    probe.start(count, scale);
    let added = 0;
    for (let open = count, tries = 0; open > 0; open = probe.stillOpen(), tries++) {
      if (tries > SPINS) waitBriefly(control, tries);
      const claims = probe.claim(open, scale);
      if (claims < 0) throw new RmcError("store-full", "A shard of the state table overflowed.");
      if (claims === 0) continue;
      // The states go in before their indices, with a fence between, so that no thread finds an index too soon.
      const first = Atomics.add(control, CONTROL.count, claims);
      probe.writeStates(claims, arrays.next.words, (first - arrays.next.base) * arrays.width);
      Atomics.add(control, CONTROL.count, 0);
      probe.writeIndices(claims, first);
      added += claims;
    }
    Atomics.sub(control, CONTROL.promised, count - added);
    return true;
  }

  /** The index of the state at `words[at]`, or -1. Only for when no thread is inserting. */
  indexOf(arrays: VisitedArrays, words: Int32Array, at: number): number {
    const { slots, slotWords, stride, scale } = arrays.table;
    this.code.copy(words, at, this.one, 0);
    this.code.hashAll(this.one, 1, this.hashes);
    const hash = this.hashes[0];
    const start = shardStart(hash, stride);
    const size = shardWords(arrays.table);
    const home = homeOf(hash, scale) * slotWords;
    for (let offset = home; slots[start + offset] !== 0; offset = (offset + slotWords) % size) {
      const slot = start + offset;
      if (slots[slot] !== hash) continue;
      const index = slots[slot + 1] - 1;
      const same = arrays.exact
        ? this.code.equal(words, at, arrays.next.words, index * arrays.width)
        : slots[slot + 2] === this.hashes[1];
      if (same) return index;
    }
    return -1;
  }

  private probeFor({ generation, width, exact, table, next }: VisitedArrays, { words, bindings }: Batch): BatchProbe {
    if (this.bound?.generation === generation && this.bound.words === words) return this.bound.probe;
    if (this.indices.length < bindings.length) this.indices = new Int32Array(bindings.length);
    const { indices } = this;
    const { slots, stride } = table;
    const parts = { ...this.code, width, exact, slots, stride, stored: next.words, words, indices, shardStart, homeOf };
    const probe = stride === 0 ? probeFor(parts) : privateProbeFor(parts, String(performance.now()));
    this.bound = { probe, generation, words };
    return probe;
  }
}

function waitBriefly(control: Int32Array, tries: number): void {
  if (tries > PATIENCE) throw new RmcError("worker-failed", "A worker thread stopped while it was storing a state.");
  Atomics.wait(control, CONTROL.halt, Atomics.load(control, CONTROL.halt), 1);
}
