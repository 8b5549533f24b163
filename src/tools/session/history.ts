// Every step that was ever taken in a session, as a tree. It never changes, so old sessions stay valid.

import type { Stepper, Transition } from "../../model/definition.ts";
import { labelledSuccessors } from "../../model/run/state-graph.ts";
import type { Step } from "../../model/trace.ts";

/** A step that can be taken from a state. */
export interface Move<S = unknown> extends Step<S> {
  /** Such as `resume(A)`. No two moves from one state share it: a repeat ends in `#2`, `#3` and so on. */
  readonly label: string;
}

/** A move, with what the stepper needs to judge fairness. */
export type LabelledTransition = Move & Transition;

/** A state, as one run reached it. */
export interface Moment {
  /** The number of the moment before, or -1 for the first. */
  readonly parent: number;
  readonly via: LabelledTransition | undefined;
  readonly state: unknown;
  readonly edges: readonly LabelledTransition[];
}

/** The moves from a state, in the order that the model declares them. */
export function edgesFrom(stepper: Stepper, state: unknown): LabelledTransition[] {
  return labelledSuccessors(stepper, state).map((move) => ({ ...move, text: stepper.say(state, move) }));
}

export class History {
  /** A parent always comes before its children. */
  readonly moments: readonly Moment[];
  /** For each moment with children, the one visited last. Redo follows these. */
  private readonly onward: ReadonlyMap<number, number>;
  /** The number of the present moment. */
  readonly now: number;
  /** Where the present line stops, if a longer branch goes on from there. */
  private readonly end: number | undefined;

  private constructor(moments: readonly Moment[], onward: ReadonlyMap<number, number>, now: number, end?: number) {
    this.moments = moments;
    this.onward = onward;
    this.now = now;
    this.end = end;
  }

  static begin(stepper: Stepper, state: unknown): History {
    const first: Moment = { parent: -1, via: undefined, state, edges: edgesFrom(stepper, state) };
    return new History([first], new Map(), 0);
  }

  at(number: number): Moment {
    return this.moments[number];
  }

  /** Takes a step from the moment `parent`. A step that was taken there before is not recorded twice. */
  grow(stepper: Stepper, parent: number, via: LabelledTransition): History {
    const known = this.moments.findIndex((moment) => moment.parent === parent && moment.via?.label === via.label);
    if (known >= 0) return this.visit(known);
    const moment: Moment = { parent, via, state: via.state, edges: edgesFrom(stepper, via.state) };
    const { length } = this.moments;
    return new History([...this.moments, moment], new Map(this.onward).set(parent, length), length);
  }

  /** Makes a moment the present, and the way to it the one that redo follows. */
  visit(number: number): History {
    const onward = new Map(this.onward);
    for (const child of this.wayTo(number).slice(1)) onward.set(this.at(child).parent, child);
    const staysOnLine = this.end !== undefined && this.wayTo(this.end).includes(number);
    return new History(this.moments, onward, number, staysOnLine ? this.end : undefined);
  }

  /** Makes the present the last moment of its line. What came after it stays, as another branch. */
  endingHere(): History {
    return new History(this.moments, this.onward, this.now, this.now);
  }

  /** The same line and present, with more branches before its own, each as far as its steps are enabled. */
  withBranches(stepper: Stepper, branches: readonly (readonly string[])[]): History {
    const labelsTo = (number: number): string[] => this.stepsInto(this.wayTo(number)).map(({ label }) => label);
    let grown = History.begin(stepper, this.at(0).state);
    for (const labels of [...branches, ...this.tips().map(labelsTo), labelsTo(this.line().at(-1) as number)]) {
      grown = grown.visit(0);
      for (const label of labels) {
        const edge = grown.at(grown.now).edges.find((one) => one.label === label);
        if (edge === undefined) break;
        grown = grown.grow(stepper, grown.now, edge);
      }
    }
    return grown.endingHere().visit(grown.wayTo(grown.now)[this.wayTo(this.now).length - 1]);
  }

  /** The moments from the first to this one. */
  wayTo(number: number): number[] {
    const way: number[] = [];
    for (let moment = number; moment >= 0; moment = this.at(moment).parent) way.push(moment);
    return way.reverse();
  }

  /** The moments from the first, through the present, to the last that redo would reach. */
  line(): number[] {
    if (this.end !== undefined) return this.wayTo(this.end);
    const line = [0];
    for (let next = this.onward.get(0); next !== undefined; next = this.onward.get(next)) line.push(next);
    return line;
  }

  /** The last moment of each branch, oldest first. */
  tips(): number[] {
    return [...this.moments.keys()].filter((number) => !this.onward.has(number) || number === this.end);
  }

  /** The steps that lead to the given moments. */
  stepsInto(moments: readonly number[]): LabelledTransition[] {
    return moments.flatMap((number) => this.at(number).via ?? []);
  }

  /**
   * The same tree in another model. Each step is replaced by the one with its label, or else by the first of its
   * action. A branch ends where neither is enabled.
   */
  replayedIn(stepper: Stepper, state: unknown): History {
    let copy = History.begin(stepper, state);
    const twins = new Map([[0, 0]]);
    for (const [number, { parent, via }] of this.moments.entries()) {
      const from = twins.get(parent);
      if (from === undefined || via === undefined) continue;
      const { edges } = copy.at(from);
      const edge = edges.find(({ label }) => label === via.label) ?? edges.find(({ action }) => action === via.action);
      if (edge === undefined) continue;
      copy = copy.grow(stepper, from, edge);
      twins.set(number, copy.now);
    }
    const lastTwin = (way: number[]): number => way.flatMap((number) => twins.get(number) ?? []).at(-1) ?? 0;
    return copy
      .visit(lastTwin(this.line()))
      .endingHere()
      .visit(lastTwin(this.wayTo(this.now)));
  }
}
