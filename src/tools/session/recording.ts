// A lesson's real code runs under the scenario engine, which needs Node. So every state that it can reach is recorded
// by scripts/lessons.mjs, and the page and the terminal walk that graph as a model.
import { type Checkable, family, type Model, model, t } from "../../model/index.ts";
import type { Frame, SourceLines } from "./frames.ts";

/** Every run of one version of a handler. */
export interface RecordedHandler {
  /** The handler's own lines, in order. */
  readonly source: SourceLines;
  /** For each state, from the first, its steps and the explanation of each invariant that it breaks. */
  readonly moments: readonly {
    readonly moves: readonly (readonly [label: string, to: number, frame: number])[];
    readonly broken?: Readonly<Partial<Record<string, string>>>;
  }[];
  readonly frames: readonly Frame[];
}

export interface RecordedGraph {
  readonly properties: readonly string[];
  /** By the value of the parameter `handler`. */
  readonly handlers: Readonly<Record<string, RecordedHandler>>;
}

export interface RecordedState {
  moment: number;
}

export function frameAt(
  { moments, frames }: RecordedHandler,
  { moment }: RecordedState,
  label: string,
): Frame | undefined {
  const move = moments[moment].moves.find(([own]) => own === label);
  return move && frames[move[2]];
}

export function recordedFamily(name: string, { properties, handlers }: RecordedGraph): Checkable {
  return family({
    name,
    params: { handler: "broken" },
    about: { handler: { choices: Object.keys(handlers) } },
    build: ({ params }) => modelOf(handlers[params.handler], properties),
  });
}

function modelOf(handler: RecordedHandler, properties: readonly string[]): Model<RecordedState, string> {
  const { moments } = handler;
  const moveAt = ({ moment }: RecordedState, label: string) => moments[moment].moves.find(([own]) => own === label);
  let run: Model<RecordedState, string> = model({
    state: { moment: t.int(0, moments.length - 1) },
    init: { moment: 0 },
  });
  for (const label of new Set(moments.flatMap(({ moves }) => moves.map(([own]) => own)))) {
    run = run.action(label, {
      when: (s) => moveAt(s, label) !== undefined,
      run(s) {
        s.moment = moveAt(s, label)?.[1] as number;
      },
      say: (before) => frameAt(handler, before, label)?.text as string,
    });
  }
  for (const id of properties) {
    const problemAt = ({ moment }: RecordedState): string | undefined => moments[moment].broken?.[id];
    run = run.invariant(id, (s) => problemAt(s) === undefined, { explain: (s) => problemAt(s) as string });
  }
  return run;
}
