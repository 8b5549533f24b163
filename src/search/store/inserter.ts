import { RmcError } from "../../errors.ts";
import type { Batch } from "../machine/machine.ts";
import { homeOf, shardStart, shardWords } from "./table.ts";
import { CONTROL, type StoreViews } from "./views.ts";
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
  private hashes = new Int32Array(0);
  /** Positions in the batch that are still unsettled. */
  private open = new Int32Array(0);
  /** Positions in the batch that claimed a slot, and those slots. */
  private claimed = new Int32Array(0);
  private claimedSlots = new Uint32Array(0);
  private claims = 0;
  private readonly code: WordCode;

  constructor(width: number, exact: boolean) {
    this.code = wordCodeFor(width, exact);
  }

  /** Stores the states that are new. Gives false, and stores nothing, if there might not be room. */
  insert(views: StoreViews, batch: Batch): boolean {
    const { control } = views;
    const { count } = batch;
    if (Atomics.add(control, CONTROL.promised, count) + count > views.room) {
      Atomics.sub(control, CONTROL.promised, count);
      return false;
    }
    this.prepare(views, batch);
    let added = 0;
    for (let open = count, tries = 0; open > 0; tries++) {
      if (tries > SPINS) waitBriefly(control, tries);
      open = this.claim(views, batch.words, open);
      added += this.claims;
      if (this.claims > 0) this.publish(views, batch.words);
    }
    Atomics.sub(control, CONTROL.promised, count - added);
    return true;
  }

  /** The index of the state at `words[at]`, or -1. Only for when no thread is inserting. */
  indexOf(views: StoreViews, words: Int32Array, at: number): number {
    const { slots, slotWords, stride, scale } = views.table;
    if (this.hashes.length === 0) this.hashes = new Int32Array(2);
    this.code.hashAll(words.subarray(at), 1, this.hashes);
    const hash = this.hashes[0];
    const start = shardStart(hash, stride);
    const size = shardWords(views.table);
    for (
      let offset = homeOf(hash, scale) * slotWords;
      slots[start + offset] !== 0;
      offset = (offset + slotWords) % size
    ) {
      const slot = start + offset;
      if (slots[slot] !== hash) continue;
      const index = slots[slot + 1] - 1;
      const same = views.exact
        ? this.code.equal(words, at, views.next.words, index * views.width)
        : slots[slot + 2] === this.hashes[1];
      if (same) return index;
    }
    return -1;
  }

  private prepare({ table }: StoreViews, { words, count }: Batch): void {
    if (this.open.length < count) {
      this.indices = new Int32Array(2 * count);
      this.hashes = new Int32Array(4 * count);
      this.open = new Int32Array(2 * count);
      this.claimed = new Int32Array(2 * count);
      this.claimedSlots = new Uint32Array(2 * count);
    }
    const { hashes, open, indices } = this;
    const { slots, slotWords, stride, scale } = table;
    this.code.hashAll(words, count, hashes);
    for (let position = 0; position < count; position++) {
      const hash = hashes[2 * position];
      // The value is of no use. Keeping it stops the compiler from dropping the load.
      indices[position] = slots[shardStart(hash, stride) + homeOf(hash, scale) * slotWords];
      open[position] = position;
    }
  }

  /** Finds or claims a slot for each open state. One that meets an unfilled slot with its hash stays open. */
  private claim(views: StoreViews, words: Int32Array, count: number): number {
    const { hashes, open, indices, claimed, claimedSlots } = this;
    const { equal } = this.code;
    const { width, exact, table } = views;
    const { slots, slotWords, stride, scale } = table;
    const stored = views.next.words;
    const size = shardWords(table);
    let claims = 0;
    let stillOpen = 0;
    for (let i = 0; i < count; i++) {
      const position = open[i];
      const hash = hashes[2 * position];
      const start = shardStart(hash, stride);
      let slot = start + homeOf(hash, scale) * slotWords;
      for (let laps = 0; ; ) {
        let found = slots[slot];
        if (found === 0) {
          found = Atomics.compareExchange(slots, slot, 0, hash);
          if (found === 0) {
            claimed[claims] = position;
            claimedSlots[claims++] = slot;
            break;
          }
        }
        if (found === hash) {
          const index = (exact ? slots[slot + 1] : Atomics.load(slots, slot + 1)) - 1;
          if (index < 0) {
            open[stillOpen++] = position;
            break;
          }
          if (
            exact ? equal(words, position * width, stored, index * width) : slots[slot + 2] === hashes[2 * position + 1]
          ) {
            indices[position] = index;
            break;
          }
        }
        slot += slotWords;
        if (slot === start + size) {
          if (laps++ > 0) throw new RmcError("store-full", "A shard of the state table overflowed.");
          slot = start;
        }
      }
    }
    this.claims = claims;
    return stillOpen;
  }

  /** Writes the claimed states, and only then their indices, so that no thread finds an index before its state. */
  private publish(views: StoreViews, words: Int32Array): void {
    const { claims, claimed, claimedSlots, indices, hashes } = this;
    const { copy } = this.code;
    const { width, exact, control } = views;
    const { slots } = views.table;
    const stored = views.next.words;
    const first = Atomics.add(control, CONTROL.count, claims);
    for (let i = 0, to = (first - views.next.base) * width; i < claims; i++, to += width) {
      copy(words, claimed[i] * width, stored, to);
      if (!exact) slots[claimedSlots[i] + 2] = hashes[2 * claimed[i] + 1];
    }
    Atomics.add(control, CONTROL.count, 0); // A fence.
    for (let i = 0; i < claims; i++) {
      slots[claimedSlots[i] + 1] = first + i + 1;
      indices[claimed[i]] = first + i;
    }
  }
}

function waitBriefly(control: Int32Array, tries: number): void {
  if (tries > PATIENCE) throw new RmcError("worker-failed", "A worker thread stopped while it was storing a state.");
  Atomics.wait(control, CONTROL.halt, Atomics.load(control, CONTROL.halt), 1);
}
