// The part of a state space that the page draws.
import { kindOf } from "../../model/definition.ts";
import { settles } from "../../model/run/properties.ts";
import { edgesFrom } from "../../tools/session/history.ts";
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
  const { stepper, starts } = session.setup;
  if (starts > MOST_DRAWN) return undefined;
  const drawing = new Drawing(session);
  for (const [start, state] of stepper.initial().entries()) drawing.add(state, { start, steps: [] });
  drawing.spread(0, MOST_DRAWN, Number.POSITIVE_INFINITY);
  const vertices = drawing.finish();
  const arrows = vertices.reduce((sum, vertex) => sum + vertex.arrows.length, 0);
  return arrows > MOST_ARROWS || vertices.some(({ isCut }) => isCut) ? undefined : vertices;
}

/** The last steps of the run, what can follow them, and the beginning of a counterexample if it starts in view. */
export function neighbourhood(session: Session, counterexample: LabelledRun | undefined): Vertex[] {
  const { position } = session;
  const { start, steps } = routeOf(session);
  const drawing = new Drawing(session);
  const first = Math.max(0, position - NEARBY.behind);
  for (let at = first; at < position; at++) drawing.add(session.goTo(at).state, { start, steps: steps.slice(0, at) });
  const here = drawing.add(session.state, { start, steps });
  drawing.spread(here, NEARBY.states, position + NEARBY.ahead);
  if (first === 0 && counterexample?.start === start) {
    let along = session.goTo(0);
    for (const label of counterexample.steps.slice(0, NEARBY.ofCounterexample)) {
      along = along.take(label);
      drawing.add(along.state, routeOf(along));
    }
  }
  return drawing.finish();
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

class Drawing {
  private readonly setup: Session["setup"];
  private readonly found: { readonly state: unknown; readonly route: LabelledRun }[] = [];
  private readonly numbers = new Map<string, number>();

  constructor({ setup }: Session) {
    this.setup = setup;
  }

  add(state: unknown, route: LabelledRun): number {
    const key = this.setup.stepper.key(state);
    if (!this.numbers.has(key)) this.numbers.set(key, this.found.push({ state, route }) - 1);
    return this.numbers.get(key) as number;
  }

  /** Adds the successors of every state from number `from` on, breadth first, up to a count and a length of route. */
  spread(from: number, most: number, longest: number): void {
    for (let number = from; number < this.found.length && this.found.length < most; number++) {
      const { state, route } = this.found[number];
      if (route.steps.length >= longest) continue;
      for (const edge of edgesFrom(this.setup.stepper, state)) {
        if (this.found.length < most) this.add(edge.state, { ...route, steps: [...route.steps, edge.label] });
      }
    }
  }

  finish(): Vertex[] {
    const { stepper, instance } = this.setup;
    const invariants = instance.definition.properties.filter((property) => kindOf(property) === "invariant");
    return this.found.map(({ state, route }) => {
      const edges = edgesFrom(stepper, state);
      const arrows = edges.flatMap(({ label, state: next }) => {
        const to = this.numbers.get(stepper.key(next));
        return to === undefined ? [] : [{ label, to }];
      });
      const broken = invariants.filter((property) => settles(stepper, property, state)).map(({ id }) => id);
      return { route, broken, arrows, isCut: arrows.length < edges.length };
    });
  }
}
