// Watches one run of one graph, the outermost or a subgraph, from inside LangGraph's loop.
import type { TaskCall } from "../attempt.ts";
import { GuardError, refusalError, unsupported } from "../errors.ts";
import { describeAct } from "../journal.ts";
import { answersFor } from "./answers.ts";
import type { Superstep, TaskAttempt } from "./attempt.ts";
import { dueAt, isAtBreakpoint } from "./due.ts";
import {
  GraphInterrupt,
  type Interrupt,
  isCommand,
  isParentCommand,
  isPause,
  type Loop,
  type PregelTask,
  type Runner,
} from "./internals.ts";
import { type AskingTask, openQuestions, tasksOf } from "./questions.ts";
import type { ThreadCall } from "./session.ts";
import { GuardedTask } from "./task.ts";
import { ABORT_SIGNALS, ERROR, namespaceOf, RESUME, RESUMING } from "./types.ts";
import { checkReachesSend, checkReachesSubgraph, inputBefore, LostUpdate, valuesBefore } from "./update.ts";

export class Watch {
  readonly #session: ThreadCall;
  readonly #loop: Loop;
  readonly #runner: Runner;
  /** Null for the outermost graph. */
  readonly #call: TaskCall | null;
  /** The checkpoint that it goes on from, unless it starts with input. */
  readonly #origin: string | null;
  readonly #stored: Map<string, AskingTask>;
  readonly #open: Map<string, Interrupt[]>;
  /** Each step has one, which is set when LangGraph stops waiting for its tasks. */
  #over = { is: false };

  constructor(session: ThreadCall, loop: Loop, runner: Runner, call: TaskCall | null) {
    this.#session = session;
    this.#loop = loop;
    this.#runner = runner;
    this.#call = call;
    if (call) this.#enterSubgraph(call);
    else this.#enterRoot();
    const goesOn = loop._hasPersistedParent && (loop.isResuming || isCommand(loop.input));
    this.#origin = goesOn ? loop.checkpoint.id : null;
    const stored = { pendingWrites: goesOn ? [...loop.checkpointPendingWrites] : [] };
    this.#stored = tasksOf(stored);
    this.#open = openQuestions(stored);
  }

  async run(runLoop: () => Promise<void>): Promise<void> {
    const loop = this.#loop;
    const gone = this.#origin === null ? undefined : dueAt(loop.checkpoint).find((node) => !loop.nodes[node]);
    if (gone !== undefined)
      throw this.#diverged(`node "${gone}", which is due to run`, "a graph that has no such node");
    this.#watchLoop();
    this.#watchRunner();
    try {
      await runLoop();
    } finally {
      if (loop.status.startsWith("interrupt_") && loop.checkpointer) this.#session.pauses.add(loop.checkpoint.id);
      if (!this.#call) this.#session.isDone = loop.status === "done";
    }
  }

  #enterRoot(): void {
    const { input, isResuming } = this.#loop;
    if (isResuming && input !== null && input !== undefined && !isCommand(input))
      throw unsupported("This call has the last one's metadata.run_id, so LangGraph would drop its input.");
    this.#session.before = valuesBefore(this.#loop);
  }

  #enterSubgraph({ caller }: TaskCall): void {
    const loop = this.#loop;
    const { task } = caller.place;
    this.#session.callers.set(namespaceOf(loop.config), task);
    // LangGraph resumes a subgraph whenever the call as a whole resumes. What matters is whose checkpoint it has
    // found: under `checkpointer: true`, that may be the last turn's.
    const { rmc_caller: writer, parents = {} } = loop.checkpointMetadata;
    const isOwn = writer === undefined ? Object.values(parents).includes(caller.place.checkpoint) : writer === task;
    const isPrivate = namespaceOf(loop.config).includes(task);
    Object.assign(loop.config.configurable ?? {}, { [RESUMING]: loop._hasPersistedParent && (isPrivate || isOwn) });
    // Once its caller has ended, the next attempt owns the namespace, and this run may store nothing more.
    const { checkpointer } = loop;
    Object.defineProperty(loop, "checkpointer", { get: () => (caller.isLive ? checkpointer : undefined) });
  }

  get #step(): Superstep {
    const caller = this.#call?.caller as TaskAttempt | undefined;
    return caller?.setup.step ?? this.#session.stepAt(this.#loop.checkpoint.id);
  }

  #watchLoop(): void {
    const loop = this.#loop;
    const { tick, acceptPush, scheduleErrorHandler } = loop;
    let ticks = 0;
    loop.tick = async (params) => {
      if (this.#call && !this.#call.caller.isLive)
        throw refusalError(this.#session.claim.id, { refused: "step-ended" });
      // A tick that finds every task done calls the next one itself.
      if (++ticks === 2) this.#checkTasks();
      const hasTasks = await tick.call(loop, params);
      if (ticks === 1) this.#checkTasks();
      if (hasTasks) for (const task of Object.values(loop.tasks)) this.#keepOutOfCache(task);
      return hasTasks;
    };
    loop.acceptPush = async (caller, position, call) => {
      const task = await acceptPush.call(loop, caller, position, call);
      return task && this.#adopt(task, this.#step.calls.get(`${caller.id} ${position}`) ?? null);
    };
    loop.scheduleErrorHandler = (failed, error) => {
      const handler = this.#mayHandle(failed) ? scheduleErrorHandler.call(loop, failed, error) : undefined;
      // One that is scheduled again on recovery is adopted with the rest of its step.
      return handler && failed.proc instanceof GuardedTask ? this.#adopt(handler, this.#call) : handler;
    };
  }

  #watchRunner(): void {
    const runner = this.#runner;
    const { tick, _commit: commit, _shouldRouteToErrorHandler: shouldRoute } = runner;
    runner.tick = async (options) => {
      const tasks = Object.values(this.#loop.tasks).filter(({ writes }) => writes.length === 0);
      if (this.#loop.checkpoint.id === this.#origin) {
        this.#checkBreakpoint(tasks);
        this.#checkUpdate(tasks);
      }
      if (options.maxConcurrency === 1 && tasks.length > 1) {
        const reason = "With maxConcurrency 1, LangGraph runs one of a step's tasks and drops the rest";
        throw this.#refuse(unsupported(`${reason}. Recover the run with 2 or more.`));
      }
      const over = { is: false };
      this.#over = over;
      for (const task of tasks) this.#adopt(task, this.#call);
      try {
        await tick.call(runner, options);
        // After an abort that only kept tasks from starting, the loop would end as if it had run them.
        if (tasks.some(({ writes }) => writes.length === 0)) throw new Error("Abort");
      } catch (error) {
        if (isParentCommand(error)) this.#checkNothingIsLeft(error.pregelTaskId);
        throw error;
      } finally {
        over.is = true;
      }
    };
    runner._shouldRouteToErrorHandler = (task) => this.#handled.has(task) && shouldRoute.call(runner, task);
    runner._commit = (task, error) => {
      const attempt = this.#step.attempts.get(task.id);
      // LangGraph files a task that an abort kept from starting as done.
      if (error === undefined && !(task.proc as GuardedTask).hasReturned && task.writes.length === 0) return;
      if (error !== undefined) attempt?.end("failed");
      // The refusal of a task that its caller has left behind is no reason to fail the step.
      const call = attempt?.place.call;
      const isLeftBehind = call?.isAfterQuestion || ["failed", "asked"].includes(call?.caller.ending ?? "");
      // The caller may throw the very same error, and then it is.
      if (error instanceof GuardError)
        runner.handledExceptions[call?.note.kind === "task" && isLeftBehind ? "add" : "delete"](error);
      const answers = task.writes.filter(([channel]) => channel === RESUME);
      // At a subgraph's breakpoint LangGraph stores nothing, not even the answers that were taken on the way there.
      if (isPause(error) && error.interrupts.length === 0) this.#loop.putWrites(task.id, answers);
      // It would store what a task wrote before its router threw or was aborted, and take that task for done.
      if (error !== undefined && !isPause(error) && !isParentCommand(error))
        task.writes.splice(0, task.writes.length, ...answers);
      commit.call(runner, task, error);
    };
  }

  readonly #handled = new WeakSet<PregelTask>();

  /** A handler stands in for a task that failed by itself, and knew the outcome of all that it had done. */
  #mayHandle(task: PregelTask): boolean {
    if (!(task.proc instanceof GuardedTask)) return true;
    this.#step.attempts.get(task.id)?.end("failed");
    const signals = this.#loop.config.configurable?.[ABORT_SIGNALS] as { composedAbortSignal?: AbortSignal };
    if (signals.composedAbortSignal?.aborted || task.proc.objection()) return false;
    if ((this.#step.attempts.get(task.id)?.inFlight ?? 0) > 0) return false;
    this.#handled.add(task);
    return true;
  }

  #keepOutOfCache(task: PregelTask): void {
    if (this.#stored.has(task.id) || this.#step.journal.owed(task.id).size > 0) task.cache_key = undefined;
  }

  #adopt(task: PregelTask, call: TaskCall | null): PregelTask {
    const session = this.#session;
    const loop = this.#loop;
    const step = this.#step;
    const over = this.#over;
    const isTop = call === null && loop.checkpoint.id === this.#origin && !loop.nodes[task.name]?.isErrorHandler;
    const open = this.#open.get(task.id) ?? [];
    const code = loop.nodes[task.name]?.bound;
    task.proc = new GuardedTask({
      task,
      session,
      step,
      place: { task: task.id, checkpoint: loop.checkpoint.id, call },
      ...answersFor(session, step.journal, loop, task, isTop),
      open,
      tools: code?.runTool === undefined ? null : (code.tools ?? []),
      isParked: this.#isParked(task, open),
      inputBeforeUpdate: isTop && session.before ? inputBefore(task, session.before) : undefined,
      isStepOver: () => over.is,
    });
    return task;
  }

  /** A task that waits is not run for nothing: it could ask something else under the same id, or not ask at all. */
  #isParked({ id }: PregelTask, open: readonly Interrupt[]): boolean {
    const { call, editedAt, open: intents } = this.#session.claim.run;
    if (open.length === 0 || open.some((question) => (question.id as string) in (call?.answers ?? {}))) return false;
    const mayHaveMoved = (call?.passes?.length ?? 0) > 0 || editedAt === this.#step.journal.step;
    return !(mayHaveMoved && this.#session.hasSubgraph(id)) && !intents.some(({ scope }) => scope.includes(id));
  }

  /** Each task with a recorded effect must still be there, or a renamed one would fire it again. */
  #checkTasks(): void {
    const { tasks, checkpoint } = this.#loop;
    if (checkpoint.id !== this.#origin) return;
    const owed = this.#step.journal.owedAt(checkpoint.id);
    const lost = owed.find(({ task }) => !tasks[task] && !this.#stored.get(task)?.isOver);
    if (lost) throw this.#diverged(describeAct(lost), "a graph that no longer has the task which came to it");
  }

  /** LangGraph takes any call that resumes for the word to pass a breakpoint. Here only one that names the pause is. */
  #checkBreakpoint(tasks: readonly PregelTask[]): void {
    const loop = this.#loop;
    const { id } = loop.checkpoint;
    const { call, pauses, actedAt } = this.#session.claim.run;
    if (call?.passes?.includes(id)) return;
    const hasStarted =
      actedAt === id || Object.keys(loop.tasks).some((task) => this.#stored.has(task) || this.#step.attempts.has(task));
    if (!pauses.includes(id) && (hasStarted || !isAtBreakpoint(loop, tasks))) return;
    loop.status = "interrupt_before";
    this.#session.heldAt = id;
    throw new GraphInterrupt();
  }

  #checkUpdate(tasks: readonly PregelTask[]): void {
    const session = this.#session;
    const { before, claim } = session;
    if (!before || claim.run.call?.acted || this.#step.journal.step !== claim.run.call?.from) return;
    if (this.#call) {
      const { answered, setup } = this.#call.caller.chain.at(-1) as TaskAttempt;
      if (answered === 0 || answered < setup.answers.length || !session.hasTakenAnswer)
        checkReachesSubgraph(this.#loop, before);
      return;
    }
    for (const task of tasks) {
      checkReachesSend(task, before);
      if (session.hasSubgraph(task.id) && this.#isParked(task, this.#open.get(task.id) ?? []))
        throw new LostUpdate(`node "${task.name}" has a subgraph under way, with its own copy of the state`);
    }
  }

  /** A `Command.PARENT` abandons the subgraph's step, and LangGraph hears only one of them. */
  #checkNothingIsLeft(heard: string): void {
    const { checkpoint, tasks } = this.#loop;
    const wasHandled = (task: string): boolean =>
      this.#handled.has(tasks[task]) ||
      (!(tasks[task].proc instanceof GuardedTask) && tasks[task].writes[0]?.[0] === ERROR);
    const owed = this.#step.journal.owedAt(checkpoint.id);
    const lost = owed.find(({ task }) => task !== heard && tasks[task] && !wasHandled(task));
    if (!lost) return;
    const error = unsupported(
      `Node "${tasks[heard]?.name}" left its subgraph with Command.PARENT, which would drop the output of node ` +
        `"${tasks[lost.task].name}" after its ${describeAct(lost)}. Let a later node leave the subgraph, then recover the run.`,
    );
    throw this.#refuse(error);
  }

  #diverged(recorded: string, found: string): GuardError {
    return this.#refuse(refusalError(this.#session.claim.id, { refused: "diverged", recorded, found }));
  }

  #refuse(error: GuardError): GuardError {
    return this.#call?.caller.refuse(error) ?? error;
  }
}
