// Fairness applies to each binding alone. So a fair action with `each: { outcome: ["ok", "lost"] }` promises that "ok"
// comes in the end, which its author may not have meant.
import { scatter } from "../../base/random.ts";
import type { EdgeLabel } from "../bfs/edge-labels.ts";
import type { PackedGraph } from "./graph.ts";

/** Each set of fair bindings that are rivals, and are enabled in just the same states. It has their labels' numbers. */
export function outcomesIn(graph: PackedGraph, labels: readonly EdgeLabel[]): number[][] {
  const fair = [...labels.keys()].filter((label) => labels[label].rivals !== undefined);
  if (setsAmong(fair, (label) => labels[label].rivals).length === 0) return [];
  const enabledIn = new Float64Array(labels.length);
  for (let state = 0; state < graph.size; state++) {
    const hash = scatter(state + 1) >>> 10;
    for (let edge = graph.firstEdge(state), end = graph.endEdge(state); edge < end; edge++)
      enabledIn[graph.label(edge)] += hash + 1;
  }
  const enabled = fair.filter((label) => enabledIn[label] > 0);
  return setsAmong(enabled, (label) => `${enabledIn[label]} ${labels[label].rivals}`)
    .map((set) => set.sort((a, b) => (labels[a].text < labels[b].text ? -1 : 1)))
    .sort(([a], [b]) => (labels[a].text < labels[b].text ? -1 : 1));
}

/** The labels as they would be if any one outcome of each set met the fairness of them all. */
export function withAnyOutcome(labels: readonly EdgeLabel[], sets: readonly (readonly number[])[]): EdgeLabel[] {
  const changed = [...labels];
  for (const set of sets) {
    const [shared] = labels[set[0]].duties;
    for (const label of set) {
      changed[label] = { ...labels[label], duties: [shared, ...labels[label].duties.slice(1)], mayIdle: true };
    }
  }
  return changed;
}

function setsAmong(items: readonly number[], keyOf: (item: number) => unknown): number[][] {
  const sets = new Map<unknown, number[]>();
  for (const item of items) {
    if (!sets.has(keyOf(item))) sets.set(keyOf(item), []);
    sets.get(keyOf(item))?.push(item);
  }
  return [...sets.values()].filter((set) => set.length > 1);
}
