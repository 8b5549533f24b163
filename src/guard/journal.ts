// What the tasks of one step have done, so that a replay can be held to it. Each note is an entry of its own, which
// is written along with whatever first depends on it.
import type { Claim } from "./claim.ts";
import { fenced, type RunRecord } from "./core/run.ts";
import { digestOf } from "./options.ts";
import type { Entry } from "./store.ts";

interface Common {
  readonly task: string;
  /** What it is known by within its task. */
  readonly label: string;
}

interface Act extends Common {
  readonly name: string;
  /** The checkpoint whose step its task belongs to, unless that task is one which another called. */
  readonly checkpoint: string | null;
  /** How many milliseconds into its attempt it came up. */
  readonly after: number;
}

export interface EffectNote extends Act {
  readonly kind: "effect";
  readonly key: string;
  /** It was called within another effect's function, which a replay does not enter. */
  readonly isInner: boolean;
  /** The error by which it is known not to have happened. */
  error?: unknown;
  /** If its task went on from that error to a question, how many answers the task had taken by then. */
  ledTo?: number;
}

/** A call of a task or a subgraph. A framework knows those by position, and here each position is tied to its call. */
export interface CallNote extends Act {
  readonly kind: "task" | "subgraph";
  readonly position: number;
  /** Whether an effect or a question lies within it. */
  matters?: boolean;
}

/** A question that a task has taken an answer to. Its label is its place among that task's questions. */
export interface QuestionNote extends Common {
  readonly kind: "question";
  readonly shown: string;
}

export type Note = EffectNote | CallNote | QuestionNote;
export type ActNote = EffectNote | CallNote;

export const resultKey = (key: string): string => `effect:${key}`;

export class Journal {
  /** The root checkpoint that the step runs at. */
  readonly step: string;
  readonly #claim: Claim;
  readonly #notes = new Map<string, Map<string, Note>>();
  /** By task, what has or may have reached the outside, and so must come up in each replay. */
  readonly #owed = new Map<string, Set<ActNote>>();
  /** The keys and positions that notes hold. */
  readonly #taken = new Set<string>();
  /** By task and kind, a position below which none is free. */
  readonly #firstFree = new Map<string, number>();
  readonly #unsaved = new Set<Note>();

  constructor(claim: Claim, step: string) {
    this.#claim = claim;
    this.step = step;
  }

  /** The journal of the step that a claim found the run at. It reads nothing unless that step has written one. */
  static async open(claim: Claim, step: string): Promise<Journal> {
    const journal = new Journal(claim, step);
    const stored = claim.run.journalAt === step ? await claim.scan(`step:${step}:`) : new Map<string, string>();
    const notes = [...stored.values()].map((text) => JSON.parse(text) as Note);
    const effects = notes.filter((note) => note.kind === "effect");
    const keys = effects.map(({ key }) => resultKey(key));
    const { run, entries } = keys.length > 0 ? await claim.revise(keys, () => null) : { run: claim.run, entries: [] };
    const open = new Set(run.open.map(({ key }) => key));
    for (const note of notes) {
      journal.add(note);
      if ("matters" in note && note.matters) journal.owe(note);
    }
    effects.forEach((note, index) => {
      if (entries[index] !== null || open.has(note.key)) journal.owe(note);
    });
    return journal;
  }

  find<N extends Note>(task: string, kind: N["kind"], label: string): N | undefined {
    return this.#notes.get(task)?.get(`${kind} ${label}`) as N | undefined;
  }

  /** Keeps a note for this call. It is not stored until it is marked as `changed`. */
  add<N extends Note>(note: N): N {
    const notes = this.#notes.get(note.task) ?? new Map<string, Note>();
    this.#notes.set(note.task, notes.set(`${note.kind} ${note.label}`, note));
    if ("key" in note) this.#taken.add(`${note.task} ${note.key}`);
    if ("position" in note) this.#taken.add(`${note.task} ${note.kind} ${note.position}`);
    return note;
  }

  hasKey(task: string, key: string): boolean {
    return this.#taken.has(`${task} ${key}`);
  }

  freePosition(task: string, kind: CallNote["kind"]): number {
    let position = this.#firstFree.get(`${task} ${kind}`) ?? 0;
    while (this.#taken.has(`${task} ${kind} ${position}`)) position++;
    this.#firstFree.set(`${task} ${kind}`, position);
    return position;
  }

  owed(task: string): ReadonlySet<ActNote> {
    return this.#owed.get(task) ?? new Set();
  }

  /** What the tasks of one checkpoint's step owe. */
  owedAt(checkpoint: string): ActNote[] {
    return [...this.#owed.values()].flatMap((notes) => [...notes]).filter((note) => note.checkpoint === checkpoint);
  }

  owe(note: ActNote): void {
    if (note.kind === "effect" && note.isInner) return;
    this.#owed.set(note.task, (this.#owed.get(note.task) ?? new Set()).add(note));
  }

  forgive(note: ActNote): void {
    this.#owed.get(note.task)?.delete(note);
  }

  changed(note: Note): void {
    this.#unsaved.add(note);
  }

  /** Adds `notes` to a decision. */
  write(run: RunRecord, notes: Iterable<Note>, more: readonly Entry[] = []): { run: RunRecord; entries: Entry[] } {
    const entries = [...notes].map(
      (note): Entry => [`step:${this.step}:${digestOf(note.task, note.kind, note.label)}`, JSON.stringify(note)],
    );
    return { run: entries.length > 0 ? { ...run, journalAt: this.step } : run, entries: [...entries, ...more] };
  }

  /** Stores the notes that have changed, if any have. */
  flush(): Promise<void> | undefined {
    if (this.#unsaved.size === 0) return undefined;
    const notes = [...this.#unsaved];
    this.#unsaved.clear();
    return this.#claim.change((run) => fenced(run, this.#claim.owner) ?? this.write(run, notes));
  }
}

export function describeAct({ kind, name }: ActNote): string {
  const act = `${kind} ${JSON.stringify(name)}`;
  return kind === "effect" ? act : `a call of ${act}, with its input`;
}
