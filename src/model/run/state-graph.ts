import type { Args, Stepper } from "../definition.ts";

/** A transition between two numbered states. */
export interface Edge {
  readonly from: number;
  readonly to: number;
  readonly binding: number;
  readonly action: string;
  readonly args: Args;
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
  /** False if edges were left out, to stay within the limit. */
  readonly complete: boolean;
  numberOf(state: unknown): number | undefined;
}

/** The `maxStates` states that are nearest the start, and every edge among them. `onState` may throw to stop. */
export function stateGraph(stepper: Stepper, maxStates: number, onState?: () => void): StateGraph {
  const numbers = new Map<string, number>();
  const states: unknown[] = [];
  const parents: (Edge | undefined)[] = [];
  let complete = true;
  const add = (state: unknown): number | undefined => {
    const key = stepper.key(state);
    if (!numbers.has(key) && states.length < maxStates) numbers.set(key, states.push(state) - 1);
    if (!numbers.has(key)) complete = false;
    return numbers.get(key);
  };

  for (const state of stepper.initial()) add(state);
  const initial = states.length;
  const edges: Edge[][] = [];
  for (let from = 0; from < states.length; from++) {
    onState?.();
    edges[from] = stepper.successors(states[from]).flatMap(({ binding, action, args, state }) => {
      const to = add(state);
      if (to === undefined) return [];
      const edge = { from, to, binding, action, args };
      if (to >= initial) parents[to] ??= edge;
      return [edge];
    });
  }
  return { states, initial, edges, parents, complete, numberOf: (state) => numbers.get(stepper.key(state)) };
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
