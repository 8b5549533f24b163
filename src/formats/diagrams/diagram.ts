// What a diagram shows, before it is written in any one language.

import { describeChanges } from "../../base/compare.ts";
import { labelOf, showFields } from "../../base/show.ts";
import { counted, printable } from "../../base/text.ts";
import type { StateGraph } from "../../model/run/state-graph.ts";
import { statesOf, type Trace } from "../../model/trace.ts";
import { changesToServices } from "../text/lanes.ts";

export interface Box {
  readonly id: string;
  readonly lines: readonly string[];
  readonly initial?: boolean;
  /** Part of a counterexample. */
  readonly marked?: boolean;
}

export interface Arrow {
  readonly from: string;
  readonly to: string;
  readonly label: string;
  readonly dashed?: boolean;
  readonly marked?: boolean;
}

export interface Diagram {
  readonly title: string;
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

/** A longer trace is drawn as this many steps from each end. Mermaid draws at most 500 arrows. */
export const ENDS = 100;
const MOST_LINES = 24;
/** Graphviz refuses a line of 16 KiB. */
const LONGEST_LINE = 500;

/** A chain of boxes: the initial state in full, then what each step changed. Few `ends` make the boxes shorter too. */
export function traceDiagram(title: string, trace: Trace, isViolation: boolean, ends = ENDS): Diagram {
  const { steps, loop } = trace;
  const states = statesOf(trace);
  const last = steps.length;
  const shown = [...states.keys()].filter((number) => number <= ends || number >= last - ends || number === loop);
  const boxes = shown.map((number, position): Box => {
    const isWhole = shown[position - 1] !== number - 1;
    const { scene, text = "" } = steps[number - 1] ?? {};
    const changes = scene ? [text, ...changesToServices(states[number - 1], states[number])] : undefined;
    const lines = isWhole
      ? showFields(states[number])
      : (changes ?? describeChanges(states[number - 1], states[number]));
    const marked = isViolation && number >= (loop ?? last);
    return { id: `s${number}`, lines: cut(lines, Math.min(MOST_LINES, ends)), initial: number === 0, marked };
  });
  const arrows = shown.slice(1).map((to, position): Arrow => {
    const from = shown[position];
    const dashed = to - from > 1;
    const label = dashed ? counted(to - from, "more step") : diagramLine(`${to}. ${labelOf(steps[from])}`);
    return { from: `s${from}`, to: `s${to}`, label, dashed };
  });
  if (loop !== undefined) {
    const label = loop === last ? "stays here forever" : "the same state, so it repeats forever";
    arrows.push({ from: `s${last}`, to: `s${loop}`, label, dashed: true });
  }
  return { title: diagramLine(title), boxes, arrows };
}

/** Every state and transition, with `trace` marked. Fields that never change are left out. */
export function graphDiagram(title: string, graph: StateGraph, trace?: Trace): Diagram {
  const path = trace ? statesOf(trace).map(graph.numberOf) : [];
  const taken = new Set(trace?.steps.map((step, index) => `${path[index]} ${path[index + 1]} ${labelOf(step)}`));
  const listings = graph.states.map(showFields);
  const varies = (line: string): boolean => listings.length === 1 || listings.some((other) => !other.includes(line));
  const boxes = listings.map((lines, number): Box => {
    const initial = number < graph.initial;
    return { id: `s${number}`, lines: cut(lines.filter(varies)), initial, marked: path.includes(number) };
  });
  const arrows = graph.edges.flat().map((edge): Arrow => {
    const marked = taken.has(`${edge.from} ${edge.to} ${labelOf(edge)}`);
    return { from: `s${edge.from}`, to: `s${edge.to}`, label: diagramLine(labelOf(edge)), marked };
  });
  return { title: diagramLine(title), boxes, arrows };
}

/** Users' text as one line of a diagram. */
export function diagramLine(text: string): string {
  const characters = [...printable(text.slice(0, 3 * LONGEST_LINE))];
  return characters.slice(0, LONGEST_LINE).join("") + (characters.length > LONGEST_LINE ? "…" : "");
}

function cut(lines: readonly string[], most = MOST_LINES): string[] {
  const kept = lines.slice(0, most).map(diagramLine);
  return lines.length > most ? [...kept, `… ${lines.length - most} more`] : kept;
}
