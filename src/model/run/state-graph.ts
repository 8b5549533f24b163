import { labelOf } from "../../base/show.ts";
import type { Args, Stepper, Transition } from "../definition.ts";

/** A transition between two numbered states. */
export interface Edge {
  readonly from: number;
  readonly to: number;
  readonly binding: number;
  readonly action: string;
  readonly args: Args;
  /** No two edges from one state share it. */
  readonly label: string;
}

/** A model's states as plain values, numbered in breadth-first order. It suits thousands of states, not millions. */
export interface StateGraph {
  readonly states: readonly unknown[];
  /** States below this number are initial. */
  readonly initial: number;
  /** The edges out of each state. */
  readonly edges: readonly (readonly Edge[])[];
  /** For each state, the last edge of a shortest path to it. */
  readonly parents: readonly (Edge | undefined)[];
  /** The states that also have steps to states that were left out. */
  readonly cut: ReadonlySet<number>;
  /** False if anything was left out, to stay within the limits. */
  readonly complete: boolean;
  numberOf(state: unknown): number | undefined;
}

interface GraphLimits {
  readonly maxStates: number;
  readonly maxDepth?: number;
  /** Where to start, if not in the initial states. */
  readonly from?: readonly unknown[];
  /** Called before each state is expanded. It may throw to stop. */
  readonly onState?: () => void;
}

/** The states that are nearest the start, and every edge among them. */
export function stateGraph(stepper: Stepper, limits: GraphLimits): StateGraph {
  const { maxStates, maxDepth = Infinity, from: starts = stepper.initial(), onState } = limits;
  const numbers = new Map<string, number>();
  const states: unknown[] = [];
  const depths: number[] = [];
  const parents: (Edge | undefined)[] = [];
  let complete = true;
  const add = (state: unknown, depth: number): number | undefined => {
    const key = stepper.key(state);
    if (!numbers.has(key) && states.length < maxStates && depth <= maxDepth) {
      numbers.set(key, states.push(state) - 1);
      depths.push(depth);
    }
    complete &&= numbers.has(key);
    return numbers.get(key);
  };

  for (const state of starts) add(state, 0);
  const initial = states.length;
  const edges: Edge[][] = [];
  const cut = new Set<number>();
  for (let from = 0; from < states.length; from++) {
    onState?.();
    edges[from] = [];
    for (const { binding, action, args, label, state } of labelledSuccessors(stepper, states[from])) {
      const to = add(state, depths[from] + 1);
      if (to === undefined) {
        cut.add(from);
        continue;
      }
      edges[from].push({ from, to, binding, action, args, label });
      if (to >= initial) parents[to] ??= edges[from].at(-1);
    }
  }
  return { states, initial, edges, parents, cut, complete, numberOf: (state) => numbers.get(stepper.key(state)) };
}

/** Each has a label such as `resume(A)`. A repeat ends in `#2`, `#3` and so on. */
export function labelledSuccessors(stepper: Stepper, state: unknown): (Transition & { readonly label: string })[] {
  const seen = new Map<string, number>();
  return stepper.successors(state).map((transition) => {
    const name = labelOf(transition);
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    return { ...transition, label: count === 1 ? name : `${name}#${count}` };
  });
}

/** A path through a graph. */
export interface Route {
  readonly start: number;
  readonly edges: readonly Edge[];
}

/** A shortest route from an initial state. */
export function routeTo({ parents }: StateGraph, state: number): Route {
  const edges: Edge[] = [];
  for (let edge = parents[state]; edge; edge = parents[edge.from]) edges.push(edge);
  edges.reverse();
  return { start: edges[0]?.from ?? state, edges };
}
