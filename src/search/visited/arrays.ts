import type { Parts, Tree } from "./parts.ts";
import type { Table } from "./table.ts";

/** Counters in `control`, each on a cache line of its own. */
export const CONTROL = {
  /** States stored. */
  count: 0,
  /** States stored, plus those that threads have set room aside for. */
  promised: 16,
  /** Edges stored. */
  edges: 32,
  /** The next state or share that no thread has taken. */
  cursor: 48,
  /** Not 0 when the threads should end this round. */
  halt: 64,
  /** Words in use among the parts. */
  parts: 80,
  size: 96,
} as const;

/** States from the first index up to, but not including, the second. */
export type IndexRange = readonly [number, number];

/** How a state becomes its key: as it is, as 64 bits of hash, or as the two halves of a tree of parts. */
export type Coding = "whole" | "fingerprint" | Tree;

/** Packed states, in the order that they were found. State `index` starts at word `(index - base) * width`. */
export interface Column {
  readonly words: Int32Array;
  readonly base: number;
}

/**
 * The state graph, kept only for liveness. A node is `first edge, edge count`, then the bits of the predicates that
 * liveness needs. An edge is `target, label`, and a node's edges are in the order of its successors. A step out of a
 * constraint is an edge to its own state, with the label's bits inverted.
 */
export interface GraphArrays {
  readonly nodes: Int32Array;
  readonly nodeWords: number;
  readonly edges: Int32Array;
}

/** Everything that threads share. It can be posted to a worker, and stays valid for one round. */
export interface VisitedArrays {
  readonly width: number;
  /** Goes up whenever `coding`, `keys` or the slots of the table are replaced. */
  readonly generation: number;
  readonly control: Int32Array;
  readonly coding: Coding;
  /** Each state's key, in the order that they were found. */
  readonly keys: Int32Array;
  readonly table: Table;
  readonly parts: Parts;
  /** A fingerprint cannot be read back, so that store also keeps the level being expanded and the one being found. */
  readonly levels: { readonly frontier: Column; readonly next: Column } | undefined;
  /** Some words for each state, which start as 0, if the expander wants any. */
  readonly links: Int32Array | undefined;
  readonly graph: GraphArrays | undefined;
  /** How many states and edges there is room for. */
  readonly room: number;
  readonly edgeRoom: number;
}

export function keyWidthOf({ coding, width }: Pick<VisitedArrays, "coding" | "width">): number {
  return coding === "whole" ? width : 2;
}

/** Copied and posted objects come in many hidden classes, and V8 would compile the hot loops again for each. */
export function withOneShape(arrays: VisitedArrays): VisitedArrays {
  const { width, generation, control, coding, keys, table, parts, levels, links, graph, room, edgeRoom } = arrays;
  const column = ({ words, base }: Column): Column => ({ words, base });
  return {
    width,
    generation,
    control,
    coding,
    keys,
    table: { slots: table.slots, size: table.size, indexBits: table.indexBits },
    parts: { words: parts.words, slots: parts.slots, room: parts.room },
    levels: levels && { frontier: column(levels.frontier), next: column(levels.next) },
    links,
    graph: graph && { nodes: graph.nodes, nodeWords: graph.nodeWords, edges: graph.edges },
    room,
    edgeRoom,
  };
}
