import type { Binding } from "../../model/definition.ts";
import type { GraphArrays } from "../visited/arrays.ts";

export const UNFAIR = 0;
export const WEAK = 1;
export const STRONG = 2;

/** The whole state graph of a complete search. An edge from a state to itself never counts for fairness. */
export class PackedGraph {
  readonly size: number;
  /** Where each level starts, and then `size`. */
  readonly levels: readonly number[];
  /** The initial states, as declared. */
  readonly initial: readonly number[];
  /** For each binding. */
  readonly fairness: Uint8Array;
  private readonly nodes: Int32Array;
  private readonly nodeWords: number;
  private readonly edges: Int32Array;

  constructor(
    arrays: GraphArrays,
    levels: readonly number[],
    initial: readonly number[],
    bindings: readonly Binding[],
  ) {
    this.nodes = arrays.nodes;
    this.nodeWords = arrays.nodeWords;
    this.edges = arrays.edges;
    this.levels = levels;
    this.size = levels[levels.length - 1];
    this.initial = initial;
    this.fairness = Uint8Array.from(bindings, ({ fair }) => (fair === "strong" ? STRONG : fair ? WEAK : UNFAIR));
  }

  firstEdge(state: number): number {
    return this.nodes[state * this.nodeWords];
  }

  /** One past the state's last edge. */
  endEdge(state: number): number {
    return this.nodes[state * this.nodeWords] + this.nodes[state * this.nodeWords + 1];
  }

  target(edge: number): number {
    return this.edges[2 * edge];
  }

  binding(edge: number): number {
    return this.edges[2 * edge + 1];
  }

  /** The value of a liveness predicate. */
  holds(state: number, bit: number): boolean {
    return ((this.nodes[state * this.nodeWords + 2 + (bit >> 5)] >> bit) & 1) === 1;
  }

  /** Whether a binding that `counts` can lead away from a state. */
  enables(state: number, counts: (binding: number) => boolean): boolean {
    for (let edge = this.firstEdge(state), end = this.endEdge(state); edge < end; edge++) {
      if (this.target(edge) !== state && counts(this.binding(edge))) return true;
    }
    return false;
  }

  /** Whether fairness lets a run stay in a state forever. */
  mayStop(state: number): boolean {
    for (let edge = this.firstEdge(state), end = this.endEdge(state); edge < end; edge++) {
      if (this.fairness[this.binding(edge)] !== UNFAIR && this.target(edge) !== state) return false;
    }
    return true;
  }

  /** The first edge from one state to another. There must be one. */
  edgeBetween(from: number, to: number): number {
    let edge = this.firstEdge(from);
    while (this.target(edge) !== to) edge++;
    return edge;
  }

  /** False if every edge between two states leads one level deeper, which rules out a cycle. */
  mayHaveCycle(): boolean {
    for (let depth = 0; depth + 1 < this.levels.length; depth++) {
      const deeper = this.levels[depth + 1];
      for (let state = this.levels[depth]; state < deeper; state++) {
        for (let edge = this.firstEdge(state), end = this.endEdge(state); edge < end; edge++) {
          if (this.target(edge) < deeper && this.target(edge) !== state) return true;
        }
      }
    }
    return false;
  }
}
