// One pass through one task's code, and how far it has come through the journal.
import type { Pass } from "./core/replay.ts";
import type { GuardError } from "./errors.ts";
import { type ActNote, type CallNote, describeAct, type EffectNote, type Journal } from "./journal.ts";

export type AttemptEnd = "returned" | "asked" | "failed";

/** Where a task stands among the others. */
export interface TaskPosition {
  readonly task: string;
  /** The checkpoint whose step it belongs to. */
  readonly checkpoint: string;
  /** The call that started it, or its subgraph. */
  readonly call: TaskCall | null;
}

/** One attempt's call of a task or a subgraph. */
export interface TaskCall {
  readonly caller: Attempt;
  readonly note: CallNote;
  /** It was made within an effect's function, which a replay does not enter. */
  readonly isInner: boolean;
  /** Its caller had raised a question with no answer by then. */
  readonly isAfterQuestion: boolean;
}

export class Attempt {
  readonly place: TaskPosition;
  readonly journal: Journal;
  /** The checkpoints and tasks that it runs within. */
  readonly scope: readonly string[];
  /** Itself and those that called it, innermost first. */
  readonly chain: readonly Attempt[];
  /** What it has come to: its effects, each with the tool run that called it, and its calls. */
  readonly used = new Map<ActNote, unknown>();
  /** The effects that did not happen and whose errors it was given, since it last took an answer. */
  readonly declined = new Set<EffectNote>();
  /** A refusal that catching does not undo. */
  fault: GuardError | null;
  /** Calls of `effect` that it has to await and that have not come back. */
  awaited = 0;
  /** Effects within it that are out with their receivers. */
  inFlight = 0;
  /** How many answers it has taken. */
  answered = 0;
  ending: AttemptEnd | null = null;
  /** Whether it ended without having been given the outcome of something that it owed. */
  isShort = false;

  readonly #startedAt = performance.now();
  readonly #unmet: Set<ActNote>;
  /** When, by `elapsed`, it would have come to all of those at half its former speed, or last came to one. */
  #expectedAt = 0;
  readonly #watchers = new Set<() => void>();
  /** How often it has made each call. */
  readonly #repeats = new Map<string, number>();
  /** By digest, the calls that failed. The same call again is a retry, and goes on from where that one had got. */
  readonly #failed = new Map<string, string[]>();
  #next: Attempt | null = null;

  constructor(place: TaskPosition, journal: Journal, previous?: Attempt) {
    const caller = place.call?.caller;
    this.place = place;
    this.journal = journal;
    this.scope = [...new Set([...(caller?.scope ?? []), place.checkpoint, place.task])];
    this.chain = [this, ...(caller?.chain ?? [])];
    this.fault = previous?.fault?.code === "diverged" ? previous.fault : null;
    this.#unmet = new Set(journal.owed(place.task));
    for (const { after } of this.#unmet) this.#expectedAt = Math.max(this.#expectedAt, after * 2);
    if (previous) previous.#next = this;
  }

  get elapsed(): number {
    return Math.round(performance.now() - this.#startedAt);
  }

  /** The latest attempt at the same task. */
  get latest(): Attempt {
    return this.#next?.latest ?? this;
  }

  get outermost(): string {
    return (this.chain.at(-1) as Attempt).place.task;
  }

  get isLive(): boolean {
    return this.ending === null && !this.isCancelled && this.#isWanted;
  }

  /** Whether its framework has stopped waiting for it. */
  protected get isCancelled(): boolean {
    return false;
  }

  /** Whether it has raised a question, or been handed one by what it called, that has no answer. */
  get isAsking(): boolean {
    return false;
  }

  /** A question that it has an answer for and has not come to, in words. */
  protected get unmetQuestion(): string | null {
    return null;
  }

  /** A task goes on when its caller returns or pauses. A subgraph is part of its caller's own code. */
  get #isWanted(): boolean {
    const { call } = this.place;
    if (!call) return true;
    const { caller } = call;
    if (call.note.kind === "subgraph") return caller.isLive;
    return caller.ending !== "failed" && !caller.isCancelled && caller.#isWanted;
  }

  get unmet(): string | null {
    const [note] = this.#unmet;
    return note ? describeAct(note) : this.unmetQuestion;
  }

  /** How it stands for a new effect, which also depends on those that called it. `doubt` is for `Effects` to add. */
  get pass(): Omit<Pass, "doubt"> {
    let { unmet, isAsking } = this;
    for (const { call } of this.chain.map(({ place }) => place)) {
      if (!call) break;
      const caller = call.caller.latest;
      isAsking ||= call.isAfterQuestion;
      unmet ??=
        caller.unmet ??
        (caller.used.has(call.note) ? null : `a later attempt that has not made ${describeAct(call.note)}`);
    }
    return { isLive: this.isLive, isAsking, unmet };
  }

  /** The refusal that stops it, or one that called it. */
  get anyFault(): GuardError | null {
    return this.chain.map(({ latest }) => latest.fault).find((fault) => fault !== null) ?? this.fault;
  }

  /** Makes `error` the end of this attempt and of those that called it, whatever their code does with it. */
  refuse(error: GuardError): GuardError {
    const isOwnAffair = error.code === "step-ended" || error.code === "unanswered";
    for (const attempt of isOwnAffair ? [this] : this.chain) {
      attempt.fault ??= error;
      attempt.wake();
    }
    return error;
  }

  meet(note: ActNote): void {
    if (!this.#unmet.delete(note)) return;
    this.#expectedAt = Math.max(this.#expectedAt, this.elapsed);
    if (this.#unmet.size === 0) this.wake();
  }

  answer(count: number): void {
    this.answered = Math.max(this.answered, count);
    this.declined.clear();
    this.wake();
  }

  /** Ties a call to the position that the same call had before, or else to a free one. */
  call(kind: CallNote["kind"], name: string, digest: string, isInner: boolean): TaskCall {
    const { journal } = this;
    const { task } = this.place;
    const label = this.#failed.get(digest)?.shift() ?? this.#nextLabel(digest);
    let note = journal.find<CallNote>(task, kind, label);
    if (!note) {
      note = journal.add({ kind, label, name, position: journal.freePosition(task, kind), ...this.whereabouts });
      journal.changed(note);
    }
    this.used.set(note, null);
    this.meet(note);
    // A task that an earlier attempt started may be waiting to hear that this one wants it too.
    if (this.#unmet.size === 0) this.wake();
    return { caller: this, note, isInner, isAfterQuestion: this.isAsking };
  }

  #nextLabel(digest: string): string {
    const repeat = this.#repeats.get(digest) ?? 0;
    this.#repeats.set(digest, repeat + 1);
    return `${digest} ${repeat}`;
  }

  noteFailure({ label }: CallNote): void {
    const digest = label.slice(0, label.lastIndexOf(" "));
    this.#failed.set(digest, [...(this.#failed.get(digest) ?? []), label]);
  }

  get whereabouts(): Pick<ActNote, "task" | "checkpoint" | "after"> {
    const { task, checkpoint, call } = this.place;
    return { task, checkpoint: call?.note.kind === "task" ? null : checkpoint, after: this.elapsed };
  }

  /** Marks the calls that led here as ones that each replay must make, and gives them. */
  markCalls(): CallNote[] {
    const notes: CallNote[] = [];
    for (const { call } of this.chain.map(({ place }) => place)) {
      if (!call) break;
      notes.push(call.note);
      if (call.isInner) break;
      call.note.matters = true;
      this.journal.owe(call.note);
    }
    return notes;
  }

  end(ending: AttemptEnd): void {
    if (this.ending !== null) return;
    this.ending = ending;
    this.isShort = this.#unmet.size > 0 || this.inFlight > 0;
    for (const note of this.declined) {
      if (ending !== "asked" || (note.ledTo ?? -1) >= this.answered) continue;
      note.ledTo = this.answered;
      this.journal.changed(note);
    }
    this.wake();
  }

  wake(): void {
    for (const watcher of [...this.#watchers]) watcher();
  }

  /** Resolves to true once `isClear`, or to false if the replay has come no nearer for `patience` milliseconds. */
  until(isClear: () => boolean, patience: number): Promise<boolean> {
    const since = performance.now();
    const watched = new Set<Attempt>();
    let timer: NodeJS.Timeout | undefined;
    return new Promise((resolve) => {
      const look = (): void => {
        clearTimeout(timer);
        const attempts = [this, ...this.chain.slice(1).map(({ latest }) => latest)];
        const due = attempts.map((each) => (each.#unmet.size > 0 ? each.#startedAt + each.#expectedAt : since));
        const left = Math.max(since, ...due) + patience - performance.now();
        const isDone = isClear();
        if (isDone || left <= 0) {
          for (const attempt of watched) attempt.#watchers.delete(look);
          resolve(isDone);
          return;
        }
        for (const attempt of attempts) {
          watched.add(attempt);
          attempt.#watchers.add(look);
        }
        timer = setTimeout(look, Math.min(left, patience));
      };
      look();
    });
  }
}
