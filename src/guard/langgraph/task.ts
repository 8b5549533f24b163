// Stands between LangGraph's runner and the code of one task.

import { setImmediate } from "node:timers/promises";
import { isA } from "../../base/realms.ts";
import type { TaskCall } from "../attempt.ts";
import type { Refusal } from "../core/run.ts";
import { type GuardError, refusalError } from "../errors.ts";
import { isWithinEffect } from "../firing.ts";
import { digestOf } from "../options.ts";
import { type Answers, compare, noteQuestion } from "./answers.ts";
import { TaskAttempt, type TaskSetup } from "./attempt.ts";
import { contentOf } from "./content.ts";
import {
  GraphInterrupt,
  type Interrupt,
  isParentCommand,
  isPause,
  type PregelTask,
  REVIEW_NODE,
  type Runnable,
  rejecting,
} from "./internals.ts";
import type { ThreadCall } from "./session.ts";
import { copy } from "./state.ts";
import {
  ATTEMPT,
  CALL,
  type Config,
  endsTask,
  NO_WRITES,
  PREVIOUS,
  RESUME,
  SCRATCHPAD,
  type Scratchpad,
  SEND,
  type Write,
} from "./types.ts";

/** What the loop knows about a task. */
export interface Briefing extends Omit<TaskSetup, keyof Answers>, Answers {
  readonly session: ThreadCall;
  /** The questions that it stopped at before this call, and that are still open. */
  readonly open: readonly Interrupt[];
  /** Whether nothing has come that could take it past those. */
  readonly isParked: boolean;
  /** Its input as it was before the update that came with its answer. */
  readonly inputBeforeUpdate?: unknown;
}

type Invoke = (...args: unknown[]) => unknown;

export class GuardedTask implements Runnable {
  /** Whether its last attempt gave an output. */
  hasReturned = false;
  readonly #task: PregelTask;
  readonly #code: Runnable;
  readonly #briefing: Briefing;
  readonly #runTimeout: number | undefined;

  constructor(briefing: Briefing) {
    const { task } = briefing;
    this.#task = task;
    this.#code = task.proc;
    this.#briefing = briefing;
    this.#runTimeout = briefing.answers.length > 0 ? task.timeout?.runTimeout : undefined;
    // The policy is about to be changed, and every run of the node shares it.
    if (this.#runTimeout !== undefined) task.timeout = { ...task.timeout };
  }

  /**
   * One attempt, as LangGraph counts them. Its `interrupt` shows a question to nobody once it has the answer. So for
   * each answer the task is first rehearsed without it, up to the point where it asks.
   */
  async invoke(input: unknown, config: Config): Promise<unknown> {
    const { answers, shown, open, isParked } = this.#briefing;
    this.hasReturned = false;
    if (isParked) throw new GraphInterrupt(open);
    // Each pass has the whole of the timeout, and is timed here.
    if (this.#runTimeout !== undefined) Object.assign(this.#task.timeout ?? {}, { runTimeout: 2 ** 31 - 1 });
    try {
      for (const index of answers.keys())
        if (shown[index] !== undefined) await this.#checkQuestion(index, input, config);
      return await this.#run(input, config);
    } catch (error) {
      // The question that an answer will be held to is the one that was shown first.
      if (isPause(error)) error.interrupts = error.interrupts.map((now) => open.find(({ id }) => id === now.id) ?? now);
      throw error;
    }
  }

  /** Why the task may not be taken as done, by its own output or by that of an error handler. */
  objection(): GuardError | null {
    const { session, step } = this.#briefing;
    const attempt = step.attempts.get(this.#task.id);
    if (!attempt) return null;
    const isShort = [...step.short].some((other) => other.latest === other && other.scope.includes(this.#task.id));
    const recorded = "an effect in a task or subgraph, which failed before it was given the result";
    return (
      session.effects.objection(attempt) ??
      (isShort ? this.#error({ refused: "diverged", recorded, found: "the end of its caller" }) : null)
    );
  }

  async #checkQuestion(index: number, input: unknown, config: Config): Promise<void> {
    const { shown, fresh, inputBeforeUpdate, session, step } = this.#briefing;
    const now = await this.#rehearse(index, input, config);
    let refusal = compare(shown[index], now, session.sameQuestion);
    if (refusal && index === fresh && inputBeforeUpdate !== undefined) {
      // Whoever answers may also change what the question is about. Without that change, it must be the same.
      refusal = compare(shown[index], await this.#rehearse(index, inputBeforeUpdate, config), session.sameQuestion);
      if (!refusal) shown[index] = now;
    }
    if (refusal) throw step.attempts.get(this.#task.id)?.refuse(this.#error(refusal));
  }

  /** Gives the question that the task asks after `index` answers. It can begin no effect, and writes nothing. */
  async #rehearse(index: number, input: unknown, config: Config): Promise<string> {
    // Code that changes its input in place must not leave that change for the pass that pays.
    const attempt = new TaskAttempt(this.#briefing, copy(input), config, index);
    const configurable = { ...config.configurable, [PREVIOUS]: copy(config.configurable?.[PREVIOUS]) };
    const muted = { ...config, configurable, callbacks: undefined, writer: () => {} };
    try {
      await this.#timed(this.#pass(attempt, muted, () => {}));
    } catch (error) {
      if (!isParentCommand(error)) {
        attempt.end(isPause(error) ? "asked" : "failed");
        const isOwn = isPause(error) && attempt.pause === null && attempt.scratchpad.interruptCounter >= index;
        if (isOwn && !attempt.fault) return contentOf(error.interrupts[0]?.value);
        throw attempt.fault ?? error;
      }
    }
    attempt.end("failed");
    const recorded = attempt.unmet ?? "a question";
    throw attempt.refuse(attempt.fault ?? this.#error({ refused: "diverged", recorded, found: "the end of the step" }));
  }

  async #run(input: unknown, config: Config): Promise<unknown> {
    const { answers, fresh, session, step } = this.#briefing;
    const attempt = new TaskAttempt(this.#briefing, input, config, answers.length);
    const send = config.configurable?.[SEND] as Invoke;
    const passed = this.#pass(attempt, config, (writes) => {
      if (fresh !== null && attempt.answered > fresh) session.hasTakenAnswer = true;
      send(writes);
    }).catch(async (error: unknown) => {
      if (isPause(error)) await attempt.completePause(error);
      throw error;
    });
    let output: () => unknown;
    try {
      const value = await this.#timed(passed);
      output = () => value;
    } catch (error) {
      output = () => Promise.reject(error);
      if (!isParentCommand(error)) throw this.#stop(attempt, error);
    }
    // Code that caught the pause of what it called is paused all the same.
    if (attempt.pause) await attempt.completePause(attempt.pause);
    const objection = attempt.pause ?? this.objection();
    if (objection) throw this.#stop(attempt, isPause(objection) ? objection : attempt.refuse(objection));
    if (attempt.hiddenFailure !== undefined) throw this.#stop(attempt, attempt.hiddenFailure);
    attempt.end("returned");
    this.hasReturned = true;
    // LangGraph promises not to run a finished `task()` again, so a replay must make the same call.
    if (attempt.place.call?.note.kind === "task") for (const note of attempt.markCalls()) step.journal.changed(note);
    // With only its answers on record, a task would be run again.
    const { writes } = this.#task;
    if (attempt.answered > 0 && !writes.some(([channel]) => endsTask(channel))) {
      noteQuestion(step.journal, this.#task.id, this.#briefing);
      await output();
      writes.push([NO_WRITES, null]);
    }
    return output();
  }

  /** Ends an attempt that gives no output, and gives the error to throw: the guard's own, however it was wrapped. */
  #stop(attempt: TaskAttempt, error: unknown): unknown {
    const { session, step, fresh } = this.#briefing;
    const { fault, isLive: wasLive } = attempt;
    const pause = isPause(error) ? error : attempt.pause;
    const reason = fault ?? error;
    const isPaused = pause !== null && (reason === pause || (reason as GuardError | null)?.code === "unanswered");
    attempt.end(isPaused ? "asked" : "failed");
    const hasTaken = fresh !== null && attempt.answered > fresh;
    if (hasTaken && wasLive && !pause && !fault && this.#task.name === REVIEW_NODE && isA(error, Error)) {
      this.#task.writes.length = 0;
      session.hasTakenAnswer = false;
      return rejecting(error);
    }
    if (hasTaken) noteQuestion(step.journal, this.#task.id, this.#briefing);
    if (!isPaused) return fault ?? session.effects.doubtBehind(attempt, error) ?? error;
    for (const note of attempt.markCalls()) step.journal.changed(note);
    return pause;
  }

  /** Runs the task's code once, with everything that it can reach LangGraph through bound to `attempt`. */
  #pass(attempt: TaskAttempt, config: Config, send: (writes: Write[]) => void): Promise<unknown> {
    const ask = config.interrupt as Invoke;
    const bound: Config = {
      ...config,
      callbacks: attempt.toolRuns?.among(config.callbacks) ?? config.callbacks,
      interrupt: (value: unknown, options: unknown) => {
        this.#checkInPlace(attempt, value);
        return ask(value, options);
      },
      configurable: {
        ...config.configurable,
        [ATTEMPT]: attempt,
        [SCRATCHPAD]: attempt.scratchpad,
        [CALL]: (...call: Parameters<Invoke>) => this.#callTask(attempt, config, call),
        [SEND]: (writes: Write[]) => {
          // `interrupt` writes down the answers so far each time that it returns one.
          const answers = writes.findLast(([channel]) => channel === RESUME)?.[1] as unknown[] | undefined;
          if (answers) attempt.answer(answers.length);
          if (attempt.ending === null) send(writes);
        },
      },
    };
    config.heartbeat?.();
    return this.#code.invoke(attempt.input, bound);
  }

  /** LangGraph looks at the clock again when an attempt ends, and then throws its own timeout error. */
  #timed(output: Promise<unknown>): Promise<unknown> {
    const runTimeout = this.#runTimeout;
    if (runTimeout === undefined) return output;
    let timer: NodeJS.Timeout;
    const late = new Promise((_resolve, reject) => {
      // Node's timers can be a millisecond ahead of the clock that LangGraph reads.
      timer = setTimeout(() => {
        Object.assign(this.#task.timeout ?? {}, { runTimeout });
        reject(new Error(`Node "${this.#task.name}" timed out.`));
      }, runTimeout + 2);
    });
    return Promise.race([output, late]).finally(() => clearTimeout(timer));
  }

  /** The `interrupt` in a node's runtime is seen as it is called, so the very pass that takes the answer is checked. */
  #checkInPlace(attempt: TaskAttempt, value: unknown): void {
    const index = attempt.scratchpad.interruptCounter + 1;
    if (index >= attempt.scratchpad.resume.length) return;
    const refusal = compare(this.#briefing.shown[index], contentOf(value), this.#briefing.session.sameQuestion);
    if (refusal) throw attempt.refuse(this.#error(refusal));
  }

  /** Calls a `task()` at the position that the same call has always had, which gives it the same id. */
  #callTask(attempt: TaskAttempt, config: Config, args: unknown[]): Promise<unknown> {
    const { session, step } = this.#briefing;
    const [, name, input] = args as [unknown, string, unknown];
    const unused = step.journal.freePosition(this.#task.id, "task");
    const call: TaskCall = attempt.call("task", name, digestOf(name, contentOf(input)), isWithinEffect(session.claim));
    const { position } = call.note;
    const callTask = config.configurable?.[CALL] as Invoke;
    const slot = `${this.#task.id} ${position}`;
    const start = async (): Promise<unknown> => {
      if (position === unused && attempt.unmetAct !== null) await this.#awaitRecord(attempt, call);
      if (!attempt.isLive) throw this.#error({ refused: "step-ended" });
      step.calls.set(slot, call);
      (this.#task.config.configurable[SCRATCHPAD] as Scratchpad).callCounter = position;
      return callTask(...args);
    };
    // An earlier attempt's call must have ended, and LangGraph must have seen that, before its id is used again.
    const earlier = step.callEnds.get(slot);
    const result = earlier ? earlier.then(() => setImmediate()).then(start) : start();
    const notePause = (error: unknown): void => {
      if (isPause(error)) attempt.pause ??= error;
      else if (call.note.matters) attempt.noteFailure(call.note);
    };
    const ended = result.then(() => {}, notePause);
    step.callEnds.set(slot, ended);
    return result;
  }

  /** A call that is new to the record may be a recorded one with another input, until all of those have come up. */
  async #awaitRecord(attempt: TaskAttempt, { note }: TaskCall): Promise<void> {
    if (await attempt.untilCaughtUp()) return;
    const found = `a new call of task ${JSON.stringify(note.name)}, or one with another input`;
    throw attempt.refuse(this.#error({ refused: "diverged", recorded: attempt.unmetAct ?? "", found }));
  }

  #error(refusal: Refusal): GuardError {
    return refusalError(this.#briefing.session.claim.id, refusal);
  }
}
