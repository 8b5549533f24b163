// The part of a state space that the page draws.
import { kindOf } from "../../model/definition.ts";
import { settles } from "../../model/run/properties.ts";
import { routeTo, type StateGraph, stateGraph } from "../../model/run/state-graph.ts";
import type { Session } from "../../tools/session/session.ts";
import { type LabelledRun, routeOf } from "./route.ts";

export interface Vertex {
  /** A way to this state. */
  readonly route: LabelledRun;
  /** The invariants that it breaks. */
  readonly broken: readonly string[];
  /** Its moves to other states in the graph. */
  readonly arrows: { readonly label: string; readonly to: number }[];
  /** Whether it also has moves to states that are left out. */
  readonly isCut: boolean;
}

/** The most states that are drawn at once. */
export const MOST_DRAWN = 400;
const MOST_ARROWS = 3000;
const NEARBY = { states: 50, behind: 5, ahead: 4, ofCounterexample: 20 };

/** Every reachable state, or nothing if there are too many to draw. */
export function wholeSpace(session: Session): Vertex[] | undefined {
  const { stepper } = session.setup;
  const graph = stateGraph(stepper, { maxStates: MOST_DRAWN });
  if (!graph.complete || graph.edges.flat().length > MOST_ARROWS) return undefined;
  const starts = stepper.initial().map(graph.numberOf);
  const routes = graph.states.map((_, number) => {
    const { start, edges } = routeTo(graph, number);
    return { start: starts.indexOf(start), steps: edges.map(({ label }) => label) };
  });
  return verticesOf(session, graph, routes);
}

/** The last steps of the run, what can follow them, and the beginning of a counterexample if it starts in view. */
export function neighbourhood(session: Session, counterexample: LabelledRun | undefined): Vertex[] {
  const { position, setup } = session;
  const { start, steps } = routeOf(session);
  const shown = new Map<string, { state: unknown; route: LabelledRun }>();
  const show = (state: unknown, labels: readonly string[]): void => {
    const key = setup.stepper.key(state);
    if (!shown.has(key)) shown.set(key, { state, route: { start, steps: labels } });
  };

  const first = Math.max(0, position - NEARBY.behind);
  for (let at = first; at <= position; at++) show(session.goTo(at).state, steps.slice(0, at));
  const maxStates = NEARBY.states - shown.size + 1;
  const ahead = stateGraph(setup.stepper, { from: [session.state], maxStates, maxDepth: NEARBY.ahead });
  for (const [number, state] of ahead.states.entries()) {
    show(state, [...steps, ...routeTo(ahead, number).edges.map(({ label }) => label)]);
  }
  if (first === 0 && counterexample?.start === start) {
    let along = session.goTo(0);
    for (const label of counterexample.steps.slice(0, NEARBY.ofCounterexample)) {
      along = along.take(label);
      show(along.state, routeOf(along).steps);
    }
  }
  const found = [...shown.values()];
  const graph = stateGraph(setup.stepper, { from: found.map(({ state }) => state), maxStates: found.length });
  const routes = found.map(({ route }) => route);
  return verticesOf(session, graph, routes);
}

/** The vertices that a run visits, from the earliest of its states that the graph knows by this route. */
export function trail(vertices: readonly Vertex[], { start, steps }: LabelledRun): number[] {
  const first = vertices.findIndex(
    ({ route }) => route.start === start && route.steps.every((label, index) => label === steps[index]),
  );
  if (first < 0) return [];
  const visited = [first];
  for (const step of steps.slice(vertices[first].route.steps.length)) {
    const arrow = vertices[visited[visited.length - 1]].arrows.find(({ label }) => label === step);
    if (arrow === undefined) break;
    visited.push(arrow.to);
  }
  return visited;
}

/** The step of the timeline that is at a vertex, if there is one. Of several, it is the nearest to the present. */
export function stepAt(
  vertices: readonly Vertex[],
  { setup, timeline, position }: Session,
  vertex: number,
): number | undefined {
  const visited = trail(vertices, { start: setup.start, steps: timeline.map(({ label }) => label) });
  const first = vertices[visited[0]]?.route.steps.length;
  const steps = visited.flatMap((number, index) => (number === vertex ? [first + index] : []));
  return steps.sort((a, b) => Math.abs(a - position) - Math.abs(b - position)).at(0);
}

function verticesOf({ setup }: Session, graph: StateGraph, routes: readonly LabelledRun[]): Vertex[] {
  const invariants = setup.instance.definition.properties.filter((property) => kindOf(property) === "invariant");
  return graph.states.map((state, number) => ({
    route: routes[number],
    broken: invariants.filter((property) => settles(setup.stepper, property, state)).map(({ id }) => id),
    arrows: graph.edges[number].map(({ label, to }) => ({ label, to })),
    isCut: graph.cut.has(number),
  }));
}
