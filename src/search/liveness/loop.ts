import type { Work } from "../bfs/jobs.ts";
import type { PackedGraph } from "./graph.ts";

type EdgeTest = (edge: number, state: number) => boolean;

/**
 * Builds a short fair loop through `start`, within its fair component, as positions among successors. It walks to the
 * nearest step that pays something which fairness is still owed, and so on, and then home. If there is an `anchor`,
 * the loop also passes a state for which that is true.
 */
export function* fairLoop(
  graph: PackedGraph,
  componentOf: Int32Array,
  start: number,
  anchor?: (state: number) => boolean,
): Work<number[]> {
  const route = routerIn(graph, componentOf);
  const positions: number[] = [];
  const taken = new Set<number>();
  const owed = dutiesAt(graph, start);
  let wanted = anchor;
  let here = start;

  const pays = (edge: number, state: number): boolean => {
    const target = graph.target(edge);
    if (graph.dutiesOf(edge, state).some((duty) => owed.has(duty)) || wanted?.(target)) return true;
    for (const duty of owed) {
      if (!graph.isStrong[duty] && !graph.enables(target, (other) => other === duty)) return true;
    }
    return false;
  };
  const goesHome = (edge: number): boolean => graph.target(edge) === start;

  while (owed.size > 0 || wanted || here !== start || positions.length === 0) {
    for (const edge of route(here, owed.size > 0 || wanted ? pays : goesHome)) {
      positions.push(edge - graph.firstEdge(here));
      for (const duty of graph.dutiesOf(edge, here)) taken.add(duty);
      here = graph.target(edge);
      if (wanted?.(here)) wanted = undefined;
      const enabled = dutiesAt(graph, here);
      for (const duty of enabled) if (graph.isStrong[duty]) owed.add(duty);
      for (const duty of owed) {
        if (taken.has(duty) || (!graph.isStrong[duty] && !enabled.has(duty))) owed.delete(duty);
      }
    }
    yield;
  }
  return positions;
}

function dutiesAt(graph: PackedGraph, state: number): Set<number> {
  const duties = new Set<number>();
  for (let edge = graph.firstEdge(state); edge < graph.endEdge(state); edge++) {
    for (const duty of graph.dutiesOf(edge, state)) duties.add(duty);
  }
  return duties;
}

/** Breadth-first search within one component. It gives the first shortest walk whose last edge is `sought`. */
function routerIn(graph: PackedGraph, componentOf: Int32Array): (from: number, sought: EdgeTest) => number[] {
  const queue = new Int32Array(graph.size);
  /** For each state that this search has reached, one more than the state that it came from. */
  const parents = new Int32Array(graph.size);
  return (from, sought) => {
    queue[0] = from;
    parents[from] = from + 1;
    for (let head = 0, tail = 1; head < tail; head++) {
      const state = queue[head];
      for (let edge = graph.firstEdge(state), end = graph.endEdge(state); edge < end; edge++) {
        const target = graph.target(edge);
        if (target === state || componentOf[target] !== componentOf[from]) continue;
        if (sought(edge, state)) {
          const edges = [edge];
          for (let at = state; at !== from; at = parents[at] - 1) edges.push(graph.edgeBetween(parents[at] - 1, at));
          for (let i = 0; i < tail; i++) parents[queue[i]] = 0;
          return edges.reverse();
        }
        if (parents[target] !== 0) continue;
        parents[target] = state + 1;
        queue[tail++] = target;
      }
    }
    throw new Error("A fair component has no fair loop.");
  };
}
