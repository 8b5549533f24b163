import type { Path } from "../../model/run/replay.ts";
import type { Work } from "../bfs/jobs.ts";
import type { Goal } from "../checklist.ts";
import { FairComponents } from "./components.ts";
import type { PackedGraph } from "./graph.ts";
import { fairLoop } from "./loop.ts";

/** A path whose last state equals its state number `loop`. If that is the last state itself, the run stays there. */
export interface Lasso {
  readonly path: Path;
  readonly loop: number;
}

/** The most that `findLasso` allocates for each state, with and without cycles to search. */
export const LASSO_BYTES = { cyclic: 48, acyclic: 16 } as const;

const STATES_PER_PAUSE = 2 ** 18;

/**
 * Finds a fair run that breaks a liveness property, with the shortest stem.
 *
 * A run is `waiting` at a state if staying there forever would break the property. It breaks it by stopping while it
 * waits, or by entering a fair component: one that avoids the goal, for all but `eventuallyAlways`. If it is not
 * waiting as it enters, its loop must pass an anchor, which is a state that starts the wait.
 */
export function* findLasso(graph: PackedGraph, cyclic: boolean, goal: Goal): Work<Lasso | undefined> {
  const { bit, premiseBit } = goal;
  const { form } = goal.property;
  const isAnchor = (state: number): boolean =>
    form !== "eventually" && !graph.holds(state, bit) && (premiseBit < 0 || graph.holds(state, premiseBit));
  const waits = (before: boolean, state: number): boolean => (before && !graph.holds(state, bit)) || isAnchor(state);

  const components = cyclic ? new FairComponents(graph) : undefined;
  if (components) yield* components.search(form === "eventuallyAlways" ? -1 : bit);
  const componentOf = components?.count ? components.componentOf : undefined;
  if (!componentOf && !mayStopShort(graph, bit)) return undefined;
  const anchored = new Uint8Array((components?.count ?? 0) + 1);
  componentOf?.forEach((component, state) => {
    if (component !== 0 && isAnchor(state)) anchored[component] = 1;
  });

  const stops = (state: number, waiting: boolean): boolean => waiting && graph.mayStop(state);
  const loops = (state: number, waiting: boolean): boolean =>
    componentOf !== undefined && componentOf[state] !== 0 && (waiting || anchored[componentOf[state]] === 1);
  const isEnd = (state: number, waiting: boolean): boolean => stops(state, waiting) || loops(state, waiting);
  const stem = yield* findStem(graph, form === "eventually", waits, isEnd);
  if (stem === undefined) return undefined;

  const { path, state, waiting } = stem;
  if (!componentOf || stops(state, waiting)) return { path, loop: path.length - 1 };
  const loop = yield* fairLoop(graph, componentOf, state, waiting ? undefined : isAnchor);
  return { path: path.concat(loop), loop: path.length - 1 };
}

function mayStopShort(graph: PackedGraph, bit: number): boolean {
  for (let state = 0; state < graph.size; state++) if (!graph.holds(state, bit) && graph.mayStop(state)) return true;
  return false;
}

/** Breadth-first search over pairs of a state and whether the run is waiting, packed as `2 * state + waiting`. */
function* findStem(
  graph: PackedGraph,
  startsWaiting: boolean,
  waits: (before: boolean, state: number) => boolean,
  isEnd: (state: number, waiting: boolean) => boolean,
): Work<{ path: Path; state: number; waiting: boolean } | undefined> {
  const ROOT = -1;
  const queue = new Int32Array(2 * graph.size);
  /** One more than the pair that each came from, or ROOT, or 0 if it has not been reached. */
  const parents = new Int32Array(2 * graph.size);
  let tail = 0;
  const reach = (state: number, before: boolean, parent: number): void => {
    const waiting = waits(before, state);
    const pair = 2 * state + Number(waiting);
    // A run that only waits from the start can never break the property once it has stopped waiting.
    if (parents[pair] !== 0 || (startsWaiting && !waiting)) return;
    parents[pair] = parent;
    queue[tail++] = pair;
  };

  for (const state of graph.initial) if (state >= 0) reach(state, startsWaiting, ROOT);
  for (let head = 0; head < tail; head++) {
    let pair = queue[head];
    const state = pair >> 1;
    const waiting = (pair & 1) === 1;
    if (isEnd(state, waiting)) {
      const path: number[] = [];
      for (; parents[pair] !== ROOT; pair = parents[pair] - 1) {
        const from = (parents[pair] - 1) >> 1;
        path.push(graph.edgeBetween(from, pair >> 1) - graph.firstEdge(from));
      }
      path.push(graph.initial.indexOf(pair >> 1));
      return { path: path.reverse(), state, waiting };
    }
    for (let edge = graph.firstEdge(state), end = graph.endEdge(state); edge < end; edge++) {
      reach(graph.target(edge), waiting, pair + 1);
    }
    if (head % STATES_PER_PAUSE === STATES_PER_PAUSE - 1) yield;
  }
  return undefined;
}
