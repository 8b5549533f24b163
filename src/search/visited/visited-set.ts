import { CONTROL, type Column, type VisitedArrays } from "./arrays.ts";
import { limitOf, SHARDS, shardsOf, shardWords, type Table } from "./table.ts";

/** Move the shards of a table into a larger one. */
export interface RehashJob {
  readonly kind: "rehash";
  readonly control: Int32Array;
  readonly from: Table;
  readonly to: Table;
}

/** Work during which the table may grow. Whoever drives it runs each job. */
type Growing<T> = Generator<RehashJob, T, unknown>;

interface VisitedSpec {
  readonly width: number;
  readonly exact: boolean;
  /** Words in a node of the graph, or 0 to keep no graph. */
  readonly nodeWords: number;
  /** Whether other threads may use it. */
  readonly shared: boolean;
  /** The most bytes that it may touch. */
  readonly budget: number;
}

/** Arrays up to this size grow by copying. Larger ones reserve address space, whose untouched pages cost nothing. */
const SMALL_WORDS = 2 ** 18;
const MOST_WORDS = 2 ** 32 - 1;
const FIRST_SCALE = 5;
/** A table with fewer slots than `3 << this` has one shard. */
const SHARDED_SCALE = 16;
/** Past this size, a sparser table loses as much to the TLB as it gains. */
const MOST_AMPLE_BYTES = 2 ** 27;
const MOST_EDGES = 2 ** 31 - 2 ** 24;

/** The states that a search has seen, and its frontier. It owns their memory, and grows it between rounds, within a budget. */
export class VisitedSet {
  arrays: VisitedArrays;
  private readonly spec: VisitedSpec;
  /** In a fingerprint store, the most words ever used in the column that is now `frontier`, and in `next`. */
  private touched = { frontier: 0, next: 0 };
  /** Bytes in arrays that were replaced. They may not have been freed yet. */
  private discarded = 0;

  constructor(spec: VisitedSpec) {
    this.spec = spec;
    const { width, exact, nodeWords } = spec;
    const slotWords = exact ? 2 : 3;
    const none = this.allocate(0);
    const column = { words: none, base: 0 };
    this.arrays = {
      width,
      exact,
      generation: 0,
      control: this.allocate(CONTROL.size),
      table: { slots: this.allocate((3 << FIRST_SCALE) * slotWords), slotWords, stride: 0, scale: FIRST_SCALE },
      frontier: column,
      next: column,
      graph: nodeWords === 0 ? undefined : { nodes: none, nodeWords, edges: none },
      room: 0,
      edgeRoom: 0,
    };
  }

  get count(): number {
    return this.arrays.control[CONTROL.count];
  }

  get edgeCount(): number {
    return this.arrays.control[CONTROL.edges];
  }

  /** Bytes of the budget that are left. */
  get spare(): number {
    return this.spec.budget - this.bytesWith(this.arrays.table, this.count, this.edgeCount);
  }

  /** Call before the states from `start` on are found. A fingerprint store forgets the level before the last. */
  beginLevel(start: number): void {
    const { exact, frontier, next, width } = this.arrays;
    if (exact) return;
    this.touched = { frontier: Math.max(this.touched.next, (start - next.base) * width), next: this.touched.frontier };
    this.arrays = { ...this.arrays, frontier: next, next: { words: frontier.words, base: start }, room: start };
  }

  /** Sizes an empty store as if it had just found a level, for the caller to fill in from a saved search. */
  *presize(levelStart: number, states: number, edges: number): Growing<boolean> {
    const { control, exact, next } = this.arrays;
    control[CONTROL.count] = states;
    control[CONTROL.promised] = states;
    control[CONTROL.edges] = edges;
    if (!exact) this.arrays = { ...this.arrays, next: { ...next, base: levelStart } };
    return yield* this.makeRoom(1);
  }

  /** Makes room for `more` further states and edges, or gives false. `elsewhere` bytes of the budget are in other use. */
  *makeRoom(more: number, elsewhere = 0): Growing<boolean> {
    const { width, exact, nodeWords } = this.spec;
    const states = this.count + more;
    const edges = nodeWords === 0 ? 0 : this.edgeCount + more;
    let table = this.arrays.table;
    while (limitOf(table) < states) table = larger(table, Math.min(MOST_AMPLE_BYTES, this.spec.budget / 8));
    const spare = this.spec.budget - elsewhere - this.bytesWith(table, states, edges);
    if (spare < 0 || edges > MOST_EDGES) return false;
    try {
      if (table !== this.arrays.table) yield* this.growTable(table);
      const { frontier, next, graph } = this.arrays;
      const found = this.count - next.base;
      const column: Column = { ...next, words: this.enlarge(next.words, found * width, (found + more) * width) };
      const nodes = graph && this.enlarge(graph.nodes, this.count * nodeWords, states * nodeWords);
      const links = graph && this.enlarge(graph.edges, this.edgeCount * 2, edges * 2);
      const room = Math.min(
        limitOf(table),
        column.base + column.words.length / width,
        nodes ? nodes.length / nodeWords : states + spare,
        states + spare / 2 / (4 * (width + nodeWords)),
      );
      this.arrays = {
        ...this.arrays,
        generation: this.arrays.generation + Number(exact && column.words !== next.words),
        frontier: exact ? column : frontier,
        next: column,
        graph: nodes && links && { nodes, nodeWords, edges: links },
        room: Math.floor(room),
        edgeRoom: links ? Math.floor(Math.min(links.length / 2, edges + spare / 2 / 8, MOST_EDGES)) : 0,
      };
      return true;
    } catch (error) {
      if (error instanceof RangeError) return false;
      throw error;
    }
  }

  private bytesWith(table: Table, states: number, edges: number): number {
    const { width, nodeWords } = this.spec;
    const columns = this.touched.frontier + Math.max(this.touched.next, (states - this.arrays.next.base) * width);
    const tableWords = (shardsOf(table) + 1) * shardWords(table);
    // One more bit for each state is for finding counterexamples.
    return 4 * (tableWords + columns + states * nodeWords + edges * 2) + states / 8 + this.discarded;
  }

  private *growTable(size: Table): Growing<void> {
    const from = this.arrays.table;
    let to = size;
    if (shardWords(size) > from.stride) {
      const needed = shardsOf(size) * shardWords(size);
      const slots = size.stride === 0 ? this.allocate(needed) : this.reserve(needed, 2 ** 31 - 1);
      const stride = size.stride === 0 ? 0 : Math.floor(slots.length / SHARDS);
      to = { ...size, slots, stride };
      this.discarded += 4 * shardsOf(from) * shardWords(from);
    }
    this.arrays.control[CONTROL.cursor] = 0;
    yield { kind: "rehash", control: this.arrays.control, from, to };
    this.arrays = { ...this.arrays, table: to, generation: this.arrays.generation + Number(to.slots !== from.slots) };
  }

  private enlarge(array: Int32Array, used: number, needed: number): Int32Array {
    if (needed <= array.length) return array;
    const enlarged = needed <= SMALL_WORDS / 4 ? this.allocate(4 * needed) : this.reserve(needed, MOST_WORDS);
    const kept = array.subarray(0, used);
    enlarged.set(kept);
    this.discarded += kept.byteLength;
    return enlarged;
  }

  /** As much address space as the budget could ever fill, or failing that as much as can be had. */
  private reserve(needed: number, most: number): Int32Array {
    for (let words = Math.min(most, this.spec.budget / 4); words > needed; words /= 2) {
      try {
        return this.allocate(Math.floor(words));
      } catch {
        // Try half as much.
      }
    }
    return this.allocate(needed);
  }

  private allocate(words: number): Int32Array {
    if (words > MOST_WORDS) throw new RangeError("Too large for one array");
    return this.spec.shared ? new Int32Array(new SharedArrayBuffer(4 * words)) : new Int32Array(words);
  }
}

/**
 * The size of the next table, with the slots still to be found. Growing fourfold halves the work of moving slots and
 * shortens the probes, so it does that while the result takes at most `ampleBytes`.
 */
function larger(table: Table, ampleBytes: number): Table {
  const fourfold = { ...table, scale: table.scale + 2 };
  if (table.stride === 0) {
    return fourfold.scale < SHARDED_SCALE
      ? fourfold
      : { ...table, stride: 1, scale: SHARDED_SCALE - Math.log2(SHARDS) };
  }
  return 4 * SHARDS * shardWords(fourfold) <= ampleBytes ? fourfold : { ...table, scale: table.scale + 1 };
}
