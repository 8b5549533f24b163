import type { EdgeLabel } from "../bfs/edge-labels.ts";
import type { GraphArrays } from "../visited/arrays.ts";

const NONE: readonly number[] = [];

/** The whole state graph of a complete search. Fairness is a numbered list of duties, which its edges can meet. */
export class PackedGraph {
  readonly size: number;
  /** Where each level starts, and then `size`. */
  readonly levels: readonly number[];
  /** The initial states, as declared. One that is outside a constraint is -1. */
  readonly initial: readonly number[];
  /** For each duty. */
  readonly isStrong: readonly boolean[];
  private readonly arrays: GraphArrays;
  private readonly nodes: Int32Array;
  private readonly nodeWords: number;
  private readonly edges: Int32Array;
  /** For each label. */
  private readonly duties: readonly (readonly number[])[];
  private readonly mayIdle: readonly boolean[];

  constructor(
    arrays: GraphArrays,
    levels: readonly number[],
    initial: readonly number[],
    labels: readonly EdgeLabel[],
  ) {
    this.arrays = arrays;
    this.nodes = arrays.nodes;
    this.nodeWords = arrays.nodeWords;
    this.edges = arrays.edges;
    this.levels = levels;
    this.size = levels[levels.length - 1];
    this.initial = initial;
    const kinds = new Map(labels.flatMap(({ duties }) => duties.map(({ key, kind }) => [key, kind])));
    const numbers = new Map([...kinds.keys()].map((key, number) => [key, number]));
    this.isStrong = [...kinds.values()].map((kind) => kind === "strong");
    this.duties = labels.map(({ duties }) => duties.map(({ key }) => numbers.get(key) as number));
    this.mayIdle = labels.map(({ mayIdle }) => mayIdle === true);
  }

  relabelled(labels: readonly EdgeLabel[]): PackedGraph {
    return new PackedGraph(this.arrays, this.levels, this.initial, labels);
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

  label(edge: number): number {
    const label = this.edges[2 * edge + 1];
    return label < 0 ? ~label : label;
  }

  /** The duties that one of a state's edges enables. A step that changes nothing enables none, but one out of a constraint does. */
  dutiesOf(edge: number, state: number): readonly number[] {
    if (this.isIdle(edge, state)) return NONE;
    const label = this.label(edge);
    const duties = this.duties[label];
    return this.mayIdle[label] && this.idles(state, duties[0]) ? duties.slice(1) : duties;
  }

  /** The value of a liveness predicate. */
  holds(state: number, bit: number): boolean {
    return ((this.nodes[state * this.nodeWords + 2 + (bit >> 5)] >> bit) & 1) === 1;
  }

  /** Whether a state enables a duty that `counts`. */
  enables(state: number, counts: (duty: number) => boolean): boolean {
    for (let edge = this.firstEdge(state), end = this.endEdge(state); edge < end; edge++) {
      if (this.dutiesOf(edge, state).some(counts)) return true;
    }
    return false;
  }

  /** Whether fairness lets a run stay in a state forever. */
  mayStop(state: number): boolean {
    for (let edge = this.firstEdge(state), end = this.endEdge(state); edge < end; edge++) {
      if (this.dutiesOf(edge, state).length > 0) return false;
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

  private isIdle(edge: number, state: number): boolean {
    return this.edges[2 * edge] === state && this.edges[2 * edge + 1] >= 0;
  }

  private idles(state: number, duty: number): boolean {
    for (let edge = this.firstEdge(state), end = this.endEdge(state); edge < end; edge++) {
      if (this.isIdle(edge, state) && this.duties[this.label(edge)][0] === duty) return true;
    }
    return false;
  }
}
