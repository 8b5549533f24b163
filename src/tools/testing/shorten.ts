// Looks for a shorter route on which an implementation diverges from its model.
import { type Edge, type Route, routeTo, type StateGraph } from "../../model/run/state-graph.ts";
import type { Failure, TryRoute } from "./driver.ts";

/**
 * An implementation may hold more than the model's state, so only trying every shorter route proves a divergence the
 * shortest. That gets half of the runs. If it does not finish, likely routes get the rest.
 */
export async function shorten(
  graph: StateGraph,
  first: Failure,
  attempt: TryRoute,
  runs: number,
): Promise<{ failure: Failure; shortest: boolean }> {
  let failure = first;
  let left = runs;
  /** Tries routes until one diverges sooner. `spent` means that it stopped to leave `reserve` runs. */
  async function improve(routes: Iterable<Route>, reserve = 0): Promise<"found" | "none" | "spent"> {
    for (const route of routes) {
      if (route.edges.length >= failure.route.edges.length) continue;
      if (left <= reserve) return "spent";
      left--;
      const shorter = await attempt(route);
      if (!shorter) continue;
      failure = shorter;
      return "found";
    }
    return "none";
  }

  const exhaustive = await improve(everyRoute(graph, first.route.edges.length), runs / 2);
  if (exhaustive !== "spent") return { failure, shortest: true };
  while ((await improve(shortcuts(graph, failure.route))) === "found");
  await improve(directRoutes(graph));
  return { failure, shortest: false };
}

/** Every route of fewer than `limit` steps, the shortest first. */
function* everyRoute(graph: StateGraph, limit: number): Generator<Route> {
  const queue: Route[] = Array.from({ length: limit > 0 ? graph.initial : 0 }, (_, start) => ({ start, edges: [] }));
  for (const route of queue) {
    yield route;
    const { start, edges } = route;
    if (edges.length + 1 >= limit) continue;
    for (const edge of graph.edges[edges.at(-1)?.to ?? start]) queue.push({ start, edges: [...edges, edge] });
  }
}

/** Each edge, reached by a shortest route. One of these is the answer if the implementation has no hidden state. */
function* directRoutes(graph: StateGraph): Generator<Route> {
  for (const [state, out] of graph.edges.entries()) {
    const { start, edges } = routeTo(graph, state);
    for (const edge of out) yield { start, edges: [...edges, edge] };
  }
}

/** The route with its beginning replaced by a shortest one, and then with a stretch of its actions left out. */
function* shortcuts(graph: StateGraph, { start, edges }: Route): Generator<Route> {
  for (let kept = 1; kept <= edges.length; kept *= 2) {
    const approach = routeTo(graph, edges[edges.length - kept].from);
    yield { start: approach.start, edges: [...approach.edges, ...edges.slice(-kept)] };
  }
  for (let size = edges.length >> 1; size > 0; size = size > 4 ? size >> 1 : size - 1) {
    for (let from = 0; from + size < edges.length; from += size > 4 ? size : 1) {
      const route = retraced(graph, start, edges.toSpliced(from, size));
      if (route) yield route;
    }
  }
}

/** The route that takes the same actions as `wanted`, if each is still enabled. */
function retraced(graph: StateGraph, start: number, wanted: readonly Edge[]): Route | undefined {
  const edges: Edge[] = [];
  for (const { binding } of wanted) {
    const edge = graph.edges[edges.at(-1)?.to ?? start].find((other) => other.binding === binding);
    if (!edge) return undefined;
    edges.push(edge);
  }
  return { start, edges };
}
