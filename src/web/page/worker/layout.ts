import { Graph, layout } from "@dagrejs/dagre";
import type { Vertex } from "../graph.ts";

/** A vertex with its place: `x` and `y` each run from 0 to 1. */
export interface PlacedVertex extends Vertex {
  readonly x: number;
  readonly y: number;
}

const LEAST_GAP = 0.028;

/** Puts each state in the column of its distance from the start. Only arrows into the next column shape the layout. */
export function placeVertices(vertices: readonly Vertex[]): PlacedVertex[] {
  const depths = vertices.map(({ route }) => route.steps.length);
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 4, edgesep: 0, ranker: "tight-tree" });
  for (const number of vertices.keys()) graph.setNode(String(number), { width: 10, height: 10 });
  for (const [from, { arrows }] of vertices.entries()) {
    for (const { to } of arrows) if (depths[to] === depths[from] + 1) graph.setEdge(String(from), String(to), {});
  }
  layout(graph);
  const xs = stretched(depths);
  const ys = stretched(vertices.map((_, number) => graph.node(String(number)).y as number));
  for (const depth of new Set(depths)) {
    const column = [...depths.keys()].filter((number) => depths[number] === depth);
    separate(column, ys);
  }
  return vertices.map((vertex, number) => ({ ...vertex, x: xs[number], y: ys[number] }));
}

/** Fitting the drawing to the page can push the states of a column onto each other. This moves them apart again. */
function separate(column: number[], ys: number[]): void {
  const gap = Math.min(LEAST_GAP, 1 / column.length);
  column.sort((a, b) => ys[a] - ys[b]);
  let floor = 0;
  for (const [index, number] of column.entries()) {
    const ceiling = 1 - (column.length - 1 - index) * gap;
    ys[number] = Math.min(ceiling, Math.max(floor, ys[number]));
    floor = ys[number] + gap;
  }
}

function stretched(values: readonly number[]): number[] {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return values.map((value) => (least === most ? 0.5 : (value - least) / (most - least)));
}
