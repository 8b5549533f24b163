/**
 * The hash table that says whether a state has been seen. It uses linear probing within each of 64 shards.
 *
 * A slot is `hash, index + 1`, and in a fingerprint store also a second hash. Hash 0 marks an empty slot. A hash with
 * index word 0 is a slot that a thread has claimed and is about to fill. The top 6 bits of the hash pick the shard,
 * and the rest the home slot. Because a slot holds its whole hash, growing never looks at a state.
 */
export interface Table {
  readonly slots: Int32Array;
  readonly slotWords: number;
  /** Words from one shard to the next, which leaves each room to grow in place. A small table has one shard, and 0. */
  readonly stride: number;
  /** Each shard has `3 << scale` slots. */
  readonly scale: number;
}

export const SHARDS = 64;
const HOME_BITS = 26;

export function shardsOf(table: Table): number {
  return table.stride === 0 ? 1 : SHARDS;
}

/** Words in use in each shard. */
export function shardWords({ scale, slotWords }: Table): number {
  return (3 << scale) * slotWords;
}

/** The most states that a table should hold: three quarters of its slots. */
export function limitOf(table: Table): number {
  return shardsOf(table) * (3 << table.scale) * 0.75;
}

export function shardStart(hash: number, stride: number): number {
  return (hash >>> HOME_BITS) * stride;
}

/** The number of the home slot within the shard. */
export function homeOf(hash: number, scale: number): number {
  return ((hash & ((1 << HOME_BITS) - 1)) * 3) >> (HOME_BITS - scale);
}

/** Moves one shard of `from` into `to`. They may share their slots, and threads may move different shards at once. */
export function moveShard(from: Table, to: Table, shard: number, scratch: Int32Array): void {
  const start = shard * from.stride;
  const words = shardWords(from);
  scratch.set(from.slots.subarray(start, start + words));
  // Clearing the new part too means that each fresh page is written first, and so faults once rather than twice.
  if (from.stride === to.stride && from.stride !== 0) to.slots.fill(0, start, start + shardWords(to));
  placeAll(to, scratch, words);
}

/** Puts whole slots into a table that has none of them yet. Empty ones are skipped. */
export function placeAll(table: Table, entries: Int32Array, words: number): void {
  const { slots, slotWords, stride, scale } = table;
  const size = shardWords(table);
  for (let at = 0; at < words; at += slotWords) {
    const hash = entries[at];
    if (hash === 0) continue;
    const start = shardStart(hash, stride);
    let slot = start + homeOf(hash, scale) * slotWords;
    while (slots[slot] !== 0) {
      slot += slotWords;
      if (slot === start + size) slot = start;
    }
    slots[slot] = hash;
    slots[slot + 1] = entries[at + 1];
    if (slotWords === 3) slots[slot + 2] = entries[at + 2];
  }
}
