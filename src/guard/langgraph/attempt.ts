import { Attempt, type AttemptEnd, type TaskCall, type TaskPosition } from "../attempt.ts";
import type { Claim } from "../claim.ts";
import type { Anchors } from "../core/run.ts";
import type { Effects } from "../effect.ts";
import type { Journal } from "../journal.ts";
import { type GraphInterrupt, type Interrupt, isParentCommand, isPause, type PregelTask } from "./internals.ts";
import { ToolRuns } from "./tool-runs.ts";
import { ATTEMPT, type Config, SCRATCHPAD, type Scratchpad, type Tuple } from "./types.ts";

/** One step of the outermost graph, with everything that runs within it. */
export interface Superstep {
  readonly journal: Journal;
  /** The latest attempt at each task. */
  readonly attempts: Map<string, TaskAttempt>;
  /** The attempts that ended before they had been given all that they owed. */
  readonly short: Set<TaskAttempt>;
  /** By caller and position, the latest call of a `task()`, and when that has ended. */
  readonly calls: Map<string, TaskCall>;
  readonly callEnds: Map<string, Promise<void>>;
}

/** What a task needs of the call that it runs in. */
interface CallScope {
  readonly claim: Claim;
  readonly effects: Effects;
  readonly origin: Tuple | undefined;
  anchorsAfter(checkpoints: readonly string[]): Promise<Anchors>;
}

/** What the attempts at one task have in common. */
export interface TaskSetup {
  readonly session: CallScope;
  readonly step: Superstep;
  readonly task: PregelTask;
  readonly place: TaskPosition;
  /** If it is a `ToolNode`, its tools. */
  readonly tools: readonly { readonly name: string }[] | null;
  /** The answers that it has been given, and for each the question that was shown, if that is known. */
  readonly answers: readonly unknown[];
  readonly shown: readonly (string | undefined)[];
  /** Whether LangGraph has stopped waiting for the tasks of its step. */
  isStepOver(): boolean;
}

export const attemptOf = (config: Config | undefined): TaskAttempt | undefined =>
  config?.configurable?.[ATTEMPT] as TaskAttempt | undefined;

/**
 * An attempt at a LangGraph task. It has a scratchpad of its own: LangGraph gives one to all the attempts at a task,
 * so one that timed out and runs on would use up its successor's answers and positions.
 */
export class TaskAttempt extends Attempt {
  readonly setup: TaskSetup;
  readonly scratchpad: Scratchpad;
  /** The pause of a task or subgraph that it called. */
  pause: GraphInterrupt | null = null;
  readonly toolRuns: ToolRuns | null;
  /** What the task's code is given. */
  readonly input: unknown;
  readonly #signal: AbortSignal | undefined;
  /** The subgraphs that it has running, and the questions at which others have paused. */
  readonly #subgraphs = new Set<Promise<void>>();
  readonly #questions: Interrupt[] = [];
  /** The errors of subgraphs that had acted or asked, until a retry gets further. */
  readonly #failures = new Map<TaskCall["note"], unknown>();

  /** It is handed the first `given` answers. With fewer than there are, it is a rehearsal. */
  constructor(setup: TaskSetup, input: unknown, config: Config, given: number) {
    const { step, place, task, answers } = setup;
    const previous = step.attempts.get(place.task);
    previous?.end("failed");
    super(place, step.journal, previous);
    this.setup = setup;
    this.input = input;
    this.toolRuns = setup.tools ? new ToolRuns() : null;
    this.#signal = config.signal;
    const shared = task.config.configurable[SCRATCHPAD] as Scratchpad;
    const own = { interruptCounter: -1, subgraphCounter: 0, currentTaskInput: input };
    this.scratchpad = { ...shared, ...own, resume: answers.slice(0, given), nullResume: undefined };
    step.attempts.set(place.task, this);
    // A cached result would give another thread this one's receipt, or this one's approval.
    if (answers.length > 0 || step.journal.owed(place.task).size > 0) this.keepOutOfCache();
    previous?.wake();
  }

  keepOutOfCache(): void {
    for (const attempt of this.chain) (attempt as TaskAttempt).setup.task.cache_key = undefined;
  }

  async track({ isAfterQuestion, note }: TaskCall, subgraph: Promise<void>): Promise<void> {
    // One that is new after a question can begin no effect, so it is not worth waiting for.
    if (!isAfterQuestion || note.matters) this.#subgraphs.add(subgraph);
    this.#failures.delete(note);
    try {
      await subgraph;
    } catch (error) {
      if (!isPause(error) && !isParentCommand(error)) {
        this.noteFailure(note);
        if (note.matters) this.#failures.set(note, error);
      }
      if (isPause(error)) {
        this.pause ??= error;
        this.#questions.push(...error.interrupts);
      }
      throw error;
    } finally {
      this.#subgraphs.delete(subgraph);
    }
  }

  /**
   * `Promise.all` gives up at the first pause, while a subgraph or task beside it may be carrying out an answer. So
   * `pause` waits for those, and takes on their questions.
   */
  async completePause(pause: GraphInterrupt): Promise<void> {
    await this.untilCaughtUp();
    while (this.#subgraphs.size > 0 && this.isLive) await Promise.allSettled(this.#subgraphs);
    // Cut short, it must not look like a call that has done all it can.
    this.#signal?.throwIfAborted();
    const all = [...pause.interrupts, ...this.#questions];
    pause.interrupts = all.filter(({ id }, index) => all.findIndex((other) => other.id === id) === index);
  }

  /**
   * A `ToolNode` tells the model of a tool's error. From a subgraph that has paid, that invites a second payment, and
   * from one that has taken an approval, it drops that. So the step fails, and recovery goes on with the subgraph.
   */
  get hiddenFailure(): unknown {
    return this.setup.tools ? [...this.#failures.values()][0] : undefined;
  }

  /** Resolves to false if it goes on failing to come to all that earlier passes did. */
  untilCaughtUp(): Promise<boolean> {
    return this.until(() => this.unmetAct === null || !this.isLive, this.setup.session.claim.settings.replayWait);
  }

  /** An effect or a call that an earlier pass made and this one has not come to, in words. */
  get unmetAct(): string | null {
    return this.unmet === this.unmetQuestion ? null : this.unmet;
  }

  override get isAsking(): boolean {
    return this.pause !== null || this.scratchpad.interruptCounter >= this.answered;
  }

  override end(ending: AttemptEnd): void {
    super.end(ending);
    if (this.isShort) this.setup.step.short.add(this);
  }

  protected override get isCancelled(): boolean {
    return this.#signal?.aborted === true || this.setup.isStepOver();
  }

  protected override get unmetQuestion(): string | null {
    const { answers, shown } = this.setup;
    if (this.answered >= answers.length) return null;
    return shown[this.answered] === undefined ? "a question" : `the question ${shown[this.answered]?.slice(0, 160)}`;
  }
}
