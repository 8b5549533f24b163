import type { Table } from "./table.ts";

/** Counters in `control`, each on a cache line of its own. */
export const CONTROL = {
  /** States stored. */
  count: 0,
  /** States stored, plus those that threads have set room aside for. */
  promised: 16,
  /** Edges stored. */
  edges: 32,
  /** The next state or shard that no thread has taken. */
  cursor: 48,
  /** Not 0 when the threads should end this round. */
  halt: 64,
  size: 80,
} as const;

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
  /** Whether whole states are kept and compared. If not, the columns hold one level each. */
  readonly exact: boolean;
  /** Goes up whenever the slots of the table, or the column of an exact store, are replaced. */
  readonly generation: number;
  readonly control: Int32Array;
  readonly table: Table;
  /** Holds the level being expanded. */
  readonly frontier: Column;
  /** Takes the states that are found. In an exact store it is `frontier`. */
  readonly next: Column;
  readonly graph: GraphArrays | undefined;
  /** How many states and edges there is room for. */
  readonly room: number;
  readonly edgeRoom: number;
}

/** Copied and posted objects come in many hidden classes, and V8 would compile the hot loops again for each. */
export function withOneShape(arrays: VisitedArrays): VisitedArrays {
  const { width, exact, generation, control, table, frontier, next, graph, room, edgeRoom } = arrays;
  return {
    width,
    exact,
    generation,
    control,
    table: { slots: table.slots, slotWords: table.slotWords, stride: table.stride, scale: table.scale },
    frontier: { words: frontier.words, base: frontier.base },
    next: { words: next.words, base: next.base },
    graph: graph && { nodes: graph.nodes, nodeWords: graph.nodeWords, edges: graph.edges },
    room,
    edgeRoom,
  };
}
