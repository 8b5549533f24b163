import { Allocator } from "./allocator.ts";
import { CONTROL, type IndexRange, keyWidthOf, type VisitedArrays } from "./arrays.ts";
import { betterTreeFor, bytesOfParts, partsWithRoom, recoded } from "./compression.ts";
import type { RehashJob } from "./rehash.ts";
import { limitOf, MOST_SLOTS, sizeFor, tableOf } from "./table.ts";

/** Work during which the table may grow. Whoever drives it runs each job, and answers with the states that are `left`. */
type Growing<T> = Generator<RehashJob, T, readonly { readonly left: readonly IndexRange[] }[]>;

interface VisitedSpec {
  readonly width: number;
  readonly exact: boolean;
  /** Words in a node of the graph, or 0 to keep no graph. */
  readonly nodeWords: number;
  readonly linkWords: number;
  /** The most threads that may use it. */
  readonly threads: number;
  /** The most bytes that it may touch. */
  readonly budget: number;
  /** In place of `COMPRESS_AT.large`, for tests. */
  readonly compressAt?: number;
}

const FIRST_SLOTS = 64;
/** Whole states that could soon take this many bytes are compressed: if that saves much, and if it saves anything. */
const COMPRESS_AT = { small: 2 ** 24, large: 2 ** 28 };
/**
 * A table grows by a factor within these bounds. Growing costs a pass over all states, so it grows as far as it can while
 * the store stays within `bytes` for each state, and `slack` more. It grows less once the levels are getting smaller.
 */
const GROWTH = { least: 1.25, most: 8, mostWhenWaning: 2, bytes: 16.5, slack: 2 ** 26 };
/** Threads share the rebuilding of a table that has this many states. */
const SHARED_FROM = 2 ** 17;
const MOST_EDGES = 2 ** 31 - 2 ** 24;

/** The states that a search has seen, and its frontier. It owns their memory, and grows it between rounds, within a budget. */
export class VisitedSet {
  arrays: VisitedArrays;
  private readonly spec: VisitedSpec;
  private readonly allocator: Allocator;
  /** In a fingerprint store, the most words ever used in the column that is now `frontier`, and in `next`. */
  private touched = { frontier: 0, next: 0 };
  /** The words that whole states took before they were compressed. Keys take their place. */
  private touchedKeys = 0;
  /** How many states there were when a tree was last looked for. */
  private plannedAt = 0;
  /** Where the last three levels begin. */
  private starts = [0, 0, 0];
  /** Whether the table lists the keys as they now are. If not, no search can go on, or even end in good order. */
  private isWhole = true;

  constructor(spec: VisitedSpec) {
    const { width, exact, nodeWords, linkWords } = spec;
    this.spec = spec;
    this.allocator = new Allocator(spec.threads > 1, spec.budget);
    const none = this.allocator.allocate(0);
    const column = { words: none, base: 0 };
    this.arrays = {
      width,
      generation: 0,
      control: this.allocator.allocate(CONTROL.size),
      coding: exact ? "whole" : "fingerprint",
      keys: none,
      table: tableOf(this.allocator.allocate(FIRST_SLOTS), FIRST_SLOTS),
      parts: { words: none, slots: none, room: 0 },
      levels: exact ? undefined : { frontier: column, next: column },
      links: linkWords > 0 ? none : undefined,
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
    return this.spec.budget - 4 * this.arrays.table.size - this.bytesBesideTable(0);
  }

  /** Call before the states from `start` on are found. A fingerprint store forgets the level before the last. */
  beginLevel(start: number): void {
    const { levels, width } = this.arrays;
    this.starts = [this.starts[1], this.starts[2], start];
    if (levels === undefined) return;
    const { frontier, next } = levels;
    this.touched = { frontier: Math.max(this.touched.next, (start - next.base) * width), next: this.touched.frontier };
    const turned = { frontier: next, next: { words: frontier.words, base: start } };
    this.arrays = { ...this.arrays, levels: turned, room: start };
  }

  /** Sets the counts of a store that is being filled from a saved search. */
  restoreCounts(states: number, edges: number): void {
    const { control } = this.arrays;
    control[CONTROL.count] = states;
    control[CONTROL.promised] = states;
    control[CONTROL.edges] = edges;
  }

  /** Makes room for `more` further states and edges, or gives false. `elsewhere` bytes of the budget are in other use. */
  *makeRoom(more: number, elsewhere = 0): Growing<boolean> {
    const budget = this.spec.budget - elsewhere;
    const states = this.count + more;
    if (sizeFor(states) > MOST_SLOTS || (this.arrays.graph && this.edgeCount + more > MOST_EDGES)) return false;
    try {
      const isRecoded = this.compress(more);
      const size = this.tableSizeFor(more, budget);
      const spare = (): number => budget - 4 * size - this.bytesBesideTable(more);
      const fits = spare() >= 0;
      if (isRecoded || (fits && size > this.arrays.table.size))
        yield* this.rebuild(fits ? size : this.arrays.table.size);
      if (fits) this.enlargeColumns(more, spare());
      return fits;
    } catch (error) {
      if (error instanceof RangeError && this.isWhole) return false;
      throw error;
    }
  }

  /** Says whether it has changed the keys. The sample is better for each state that it waits for. */
  private compress(more: number): boolean {
    const { count, arrays } = this;
    const { width, budget, compressAt = Math.min(COMPRESS_AT.large, budget / 2) } = this.spec;
    const soon = 4 * width * GROWTH.most * count;
    const isTableFull = count + more > limitOf(arrays.table.size);
    const isDue = isTableFull && soon > Math.min(compressAt, COMPRESS_AT.small) && count > 3 * this.plannedAt;
    if (!isDue) return false;
    this.plannedAt = count;
    const tree = betterTreeFor(arrays, count, soon > compressAt ? "large" : "small");
    if (tree === undefined) return false;
    this.isWhole = false;
    this.touchedKeys = Math.max(this.touchedKeys, count * keyWidthOf(arrays));
    this.arrays = { ...recoded(arrays, count, tree, this.allocator), generation: arrays.generation + 1 };
    return true;
  }

  private tableSizeFor(more: number, budget: number): number {
    const { count, arrays } = this;
    const { size } = arrays.table;
    const needed = sizeFor(count + more);
    if (count + more <= limitOf(size)) return size;
    const promised = GROWTH.bytes * count + GROWTH.slack - 4 * keyWidthOf(arrays) * count - bytesOfParts(arrays);
    const [before, last, next] = this.starts;
    const most = next - last < last - before ? GROWTH.mostWhenWaning : GROWTH.most;
    // Where the states alone are past that, the table is the smaller part, and may double.
    const wanted = promised > 4 * size ? Math.min(promised / 4, most * size) : 2 * size;
    // A slot is of no use without room for its state.
    const affordable = needed + (budget - 4 * needed - this.bytesBesideTable(more)) / (4 + 0.8 * this.bytesPerState);
    return Math.ceil(
      Math.min(MOST_SLOTS, Math.max(needed, Math.min(affordable, Math.max(GROWTH.least * size, wanted)))),
    );
  }

  private *rebuild(size: number): Growing<void> {
    const { table, generation, control } = this.arrays;
    const slots = this.allocator.enlarge(table.slots, 0, size, MOST_SLOTS);
    this.isWhole = false;
    this.arrays = {
      ...this.arrays,
      table: tableOf(slots, size),
      generation: generation + Number(slots !== table.slots),
    };
    const shares = this.count < SHARED_FROM ? 1 : this.spec.threads;
    const job = (kind: RehashJob["kind"], states: readonly IndexRange[], among = shares): RehashJob => {
      control[CONTROL.cursor] = 0;
      return { kind, arrays: this.arrays, states, shares: among };
    };
    const left = (yield job("rehash", [[0, this.count]])).flatMap((round) => round.left);
    if (left.length > 0) yield job("finish", left, 1);
    this.isWhole = true;
  }

  private enlargeColumns(more: number, spare: number): void {
    const { count, edgeCount, arrays, allocator } = this;
    const { width, levels, graph, table, generation } = arrays;
    let room = Math.min(limitOf(table.size), count + more + spare / 2 / this.bytesPerState);
    const enlarged = (column: Int32Array, words: number, base = 0): Int32Array => {
      const larger = allocator.enlarge(column, (count - base) * words, (count - base + more) * words);
      room = Math.min(room, base + larger.length / words);
      return larger;
    };
    const keys = enlarged(arrays.keys, keyWidthOf(arrays));
    const edges = graph && allocator.enlarge(graph.edges, 2 * edgeCount, 2 * (edgeCount + more));
    this.arrays = {
      ...arrays,
      generation: generation + Number(keys !== arrays.keys),
      keys,
      parts: partsWithRoom(arrays, more, allocator),
      levels: levels && {
        ...levels,
        next: { ...levels.next, words: enlarged(levels.next.words, width, levels.next.base) },
      },
      links: arrays.links && enlarged(arrays.links, this.spec.linkWords),
      graph: graph && edges && { ...graph, nodes: enlarged(graph.nodes, graph.nodeWords), edges },
      room: Math.floor(room),
      edgeRoom: edges ? Math.floor(Math.min(edges.length / 2, edgeCount + more + spare / 2 / 8, MOST_EDGES)) : 0,
    };
  }

  /** What one more state takes, apart from its slot, its parts and its edges. One bit is for finding counterexamples. */
  private get bytesPerState(): number {
    const { width, exact, nodeWords, linkWords } = this.spec;
    return 4 * (keyWidthOf(this.arrays) + (exact ? 0 : width) + nodeWords + linkWords) + 1 / 8;
  }

  private bytesBesideTable(more: number): number {
    const { arrays, touched } = this;
    const { width, levels, graph } = arrays;
    const states = this.count + more;
    const keys = Math.max(this.touchedKeys, states * keyWidthOf(arrays));
    const ofLevels = levels ? touched.frontier + Math.max(touched.next, (states - levels.next.base) * width) : 0;
    const ofGraph = graph ? states * graph.nodeWords + 2 * (this.edgeCount + more) : 0;
    const words = keys + ofLevels + ofGraph + states * this.spec.linkWords;
    return 4 * words + states / 8 + bytesOfParts(arrays) + this.allocator.discarded;
  }
}
