import { Attempt, type Ending, type Place } from "../attempt.ts";
import type { GraphInterrupt, PregelTask } from "./internals.ts";
import type { Session, Step } from "./session.ts";
import { ToolRuns } from "./tool-runs.ts";
import { ATTEMPT, type Config, SCRATCHPAD, type Scratchpad } from "./types.ts";

/** What the attempts at one task have in common. */
export interface Setup {
  readonly session: Session;
  readonly step: Step;
  readonly task: PregelTask;
  readonly place: Place;
  readonly isToolNode: boolean;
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
  readonly setup: Setup;
  readonly scratchpad: Scratchpad;
  /** The pause of a task or subgraph that it called. */
  pause: GraphInterrupt | null = null;
  readonly toolRuns: ToolRuns | null;
  readonly #signal: AbortSignal | undefined;

  /** It is handed the first `given` answers. With fewer than there are, it is a rehearsal. */
  constructor(setup: Setup, config: Config, given: number) {
    const { step, place, task, answers } = setup;
    const previous = step.attempts.get(place.task);
    previous?.end("failed");
    super(place, step.journal, previous);
    this.setup = setup;
    this.toolRuns = setup.isToolNode ? new ToolRuns() : null;
    this.#signal = config.signal;
    const shared = task.config.configurable[SCRATCHPAD] as Scratchpad;
    const counters = { interruptCounter: -1, subgraphCounter: 0 };
    this.scratchpad = { ...shared, ...counters, resume: answers.slice(0, given), nullResume: undefined };
    step.attempts.set(place.task, this);
    // A cached result would give another thread this one's receipt, or this one's approval.
    if (answers.length > 0 || step.journal.owed(place.task).size > 0) this.keepOutOfCache();
    previous?.wake();
  }

  keepOutOfCache(): void {
    for (const attempt of this.chain) (attempt as TaskAttempt).setup.task.cache_key = undefined;
  }

  /** An effect or a call that an earlier pass made and this one has not come to, in words. */
  get unmetAct(): string | null {
    return this.unmet === this.unmetQuestion ? null : this.unmet;
  }

  override get isAsking(): boolean {
    return this.pause !== null || this.scratchpad.interruptCounter >= this.answered;
  }

  override end(ending: Ending): void {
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
