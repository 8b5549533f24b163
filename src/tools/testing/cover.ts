import { type Edge, type Route, routeTo, type StateGraph } from "../../model/run/state-graph.ts";

/** Past this many steps, a route ends when it runs out of new edges, so that a failing one stays quick to shorten. */
const LONG_ROUTE = 200;
/** How many states to look through for a new edge before starting afresh. */
const LOOK_AHEAD = 500;

/**
 * A few routes that together start in every initial state and take every edge. Each goes straight to the nearest
 * state with an edge not yet taken, and then keeps taking new edges for as long as it can reach one.
 */
export function* coveringRoutes(graph: StateGraph): Generator<Route> {
  const taken = graph.states.map(() => 0);
  const hasNew = (state: number): boolean => taken[state] < graph.edges[state].length;

  function wayToNew(from: number): Edge[] | undefined {
    const ways = new Map<number, Edge[]>([[from, []]]);
    for (const [state, way] of ways) {
      if (hasNew(state)) return way;
      if (ways.size > LOOK_AHEAD) continue;
      for (const edge of graph.edges[state]) if (!ways.has(edge.to)) ways.set(edge.to, [...way, edge]);
    }
    return undefined;
  }

  for (let state = 0; state < graph.states.length; state++) {
    for (let isUntried = state < graph.initial; isUntried || hasNew(state); isUntried = false) {
      const { start, edges: approach } = routeTo(graph, state);
      const edges = [...approach];
      for (let at = state; ; ) {
        const way = hasNew(at) ? [] : edges.length < LONG_ROUTE ? wayToNew(at) : undefined;
        if (way === undefined) break;
        const from = way.at(-1)?.to ?? at;
        const edge = graph.edges[from][taken[from]++];
        edges.push(...way, edge);
        at = edge.to;
      }
      yield { start, edges };
    }
  }
}
