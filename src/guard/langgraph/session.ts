import type { Claim } from "../claim.ts";
import { mayCommit, mayFinish } from "../core/order.ts";
import { type Anchors, type CallOutcome, isRefusal, noteTaker, ROOT, type RunRecord, release } from "../core/run.ts";
import { Effects } from "../effect.ts";
import { allowed, GuardError, refusalError, unsupported } from "../errors.ts";
import { Journal } from "../journal.ts";
import type { Entry } from "../store.ts";
import type { Superstep } from "./attempt.ts";
import { dueAt } from "./due.ts";
import type { Guarded, SameQuestion } from "./guarded.ts";
import { findHead, type Head } from "./head.ts";
import type { CompiledGraph } from "./internals.ts";
import { type AskingTask, isTaken, tasksOf, withoutLooseAnswer } from "./questions.ts";
import { inputWrites, stateOf } from "./state.ts";
import { successionOf } from "./superseded.ts";
import {
  at,
  type Checkpoint,
  type Config,
  checkpointOf,
  endsTask,
  isInterruptId,
  type Metadata,
  NULL_TASK,
  namespaceOf,
  overlay,
  RESUME,
  type Saver,
  START,
  type Tuple,
  type Write,
} from "./types.ts";
import type { Before } from "./update.ts";
import { otherCopy } from "./versions.ts";
import { type Check, Writes } from "./writes.ts";

const stepOf = (journal: Journal): Superstep => ({
  journal,
  attempts: new Map(),
  short: new Set(),
  calls: new Map(),
  callEnds: new Map(),
});

const SESSION = Symbol.for("rmc.guard.session");

/** The session behind a saver that LangGraph has lent to a task. */
export function sessionOf(saver: unknown): ThreadCall | undefined {
  return (saver as { [SESSION]?: ThreadCall } | undefined)?.[SESSION];
}

/**
 * One call on a thread, under its claim. LangGraph gets a saver that exists for this call alone, and lends it to
 * subgraphs and tasks. So two callers that share a checkpointer share no permission.
 */
export class ThreadCall {
  readonly claim: Claim;
  readonly graph: CompiledGraph | null;
  readonly saver: Saver;
  readonly effects: Effects;
  readonly sameQuestion: SameQuestion | undefined;
  readonly writes = new Writes();
  /** The answers on their way to LangGraph, by interrupt id. It reads this very object as it prepares each task. */
  readonly answers: Record<string, unknown> = {};
  /** Those that have reached their tasks. */
  readonly handed = new Set<string>();
  hasTakenAnswer = false;
  /** If an update came with them, what it changes. */
  before: Before | null = null;
  /** The checkpoints at which a graph has stopped at a breakpoint, and one at which the guard kept it from going on. */
  readonly pauses = new Set<string>();
  heldAt: string | null = null;
  /** Whether an edit leaves the thread at the breakpoint that it stood at. */
  keepsPauses = true;
  /** False for an edit that was made before, which must not give a finished run its steps again. */
  mayReopen = true;
  /** Whether the outermost graph has nothing left to run. Null until that is known. */
  isDone: boolean | null = null;
  /** The task that called each subgraph, by namespace. */
  readonly callers = new Map<string, string>();
  /** The root checkpoint that the call started at. */
  origin: Tuple | undefined;
  /** Whether LangGraph has read the thread, which it does before it runs anything. */
  hasBegun = false;

  readonly #inner: Saver;
  readonly #isEdit: boolean;
  /** The last stored checkpoint of each namespace in the root's present step. */
  #heads: Map<string, string>;
  /** The stored checkpoints that this call has met. */
  readonly #stored = new Set<string>();
  /** If there is a validator, the values of each root checkpoint. */
  readonly #values = new Map<string | null, Checkpoint["channel_values"]>();
  /** The tasks of each checkpoint, as they stood when it was read. */
  readonly #tasks = new Map<string, AskingTask>();
  #isOriginFresh = false;
  #step: Superstep | undefined;
  /** Stores the update that came with an answer. That waits until the answer is taken, since it may yet be void. */
  #storeUpdate: (() => Promise<void>) | null = null;

  /** An edit may start from any checkpoint, and runs no step. */
  constructor(claim: Claim, { inner, sameQuestion }: Guarded, graph: CompiledGraph | null, kind: "run" | "edit") {
    this.claim = claim;
    this.graph = graph;
    this.sameQuestion = sameQuestion;
    this.effects = new Effects(claim);
    this.#inner = inner;
    this.#isEdit = kind === "edit";
    this.#heads = new Map(Object.entries(claim.run.anchors));
    this.saver = overlay(inner, {
      [SESSION]: this,
      get: async (config: Config) => (await this.#getTuple(config))?.checkpoint,
      getTuple: this.#getTuple.bind(this),
      put: this.#put.bind(this),
      putWrites: this.#putWrites.bind(this),
    });
  }

  /** Takes the head that the claim was decided on, which spares LangGraph a second read. */
  async start({ tuple, isStored }: Head): Promise<void> {
    this.origin = tuple;
    this.#isOriginFresh = true;
    if (!tuple) return;
    const { checkpoint, metadata = {}, config, parentConfig } = tuple;
    if (!this.#isEdit) this.#step = stepOf(await Journal.open(this.claim, checkpoint.id));
    if (this.claim.settings.validate) this.#values.set(checkpoint.id, checkpoint.channel_values);
    if (isStored) return;
    const copy = (): Promise<Config> =>
      this.#inner.put(at(config, checkpointOf(parentConfig)), checkpoint, metadata, {});
    await this.writes.add([() => this.claim.confirm()], copy);
  }

  /** The last root checkpoint that is stored. */
  get head(): string | undefined {
    return this.#heads.get(ROOT);
  }

  stepAt(checkpoint: string): Superstep {
    if (this.#step?.journal.step !== checkpoint) this.#step = stepOf(new Journal(this.claim, checkpoint));
    return this.#step;
  }

  /** Whether a subgraph has checkpoints in the present step that may be this task's. */
  hasSubgraph(task: string): boolean {
    return [...this.#heads.keys()].some((namespace) => namespace.includes(task) || /^[^:|]+(\||$)/.test(namespace));
  }

  /** Resolves once `checkpoints` and every write so far are stored, to the heads at that moment. */
  async anchorsAfter(checkpoints: readonly string[]): Promise<Anchors> {
    const areStored = (): boolean => checkpoints.every((id) => this.#stored.has(id));
    await this.writes.until(areStored);
    this.writes.throwIfFailed();
    if (areStored()) return Object.fromEntries(this.#heads);
    throw unsupported("effect() needs checkpoints, and this subgraph has `checkpointer: false`.");
  }

  /** Releases the claim after a call that threw nothing, or throws why it failed all the same. */
  async finish(outcome: CallOutcome = "finished", entry: Entry | null = null): Promise<void> {
    await this.writes.drain();
    if (this.writes.failure) throw await this.fail(this.writes.failure.error);
    await this.#release(outcome, entry ? [entry] : []);
  }

  /** Releases the claim after an error, and gives the error to report: a refused write explains whatever followed. */
  async fail(error: unknown, outcome: CallOutcome = "failed"): Promise<unknown> {
    await this.writes.drain();
    const { failure } = this.writes;
    const isInvalid = !this.#isEdit && failure?.error instanceof GuardError && failure.error.code === "invalid-state";
    const ending = isInvalid ? "invalid" : failure ? "failed" : outcome;
    // If this fails too, the lease ends by itself.
    await this.#release(ending).catch(() => {});
    return failure ? failure.error : error;
  }

  #release(outcome: CallOutcome, entries: readonly Entry[] = []): Promise<void> {
    const { claim } = this;
    const decide = (run: RunRecord) => {
      const anchors = Object.fromEntries(this.#heads);
      const released = release(run, claim.owner, outcome, anchors);
      if (isRefusal(released)) return released;
      const unpassed = run.pauses.filter((id) => !run.call?.passes?.includes(id));
      const pauses = Object.values(anchors).filter(
        (id) => !this.isDone && (this.pauses.has(id) || unpassed.includes(id)),
      );
      const isDone = anchors[ROOT] === undefined || this.isDone;
      const standing = isDone === null ? run.standing : isDone ? "finished" : "waiting";
      const editedAt = this.#isEdit && this.#heads.size > 1 ? anchors[ROOT] : run.editedAt;
      return { ...released, pauses, standing, editedAt } satisfies RunRecord;
    };
    return this.effects.whenIdle(() => claim.end(decide, { entries, durable: this.#isEdit }));
  }

  async #getTuple(config: Config): Promise<Tuple | undefined> {
    this.hasBegun = true;
    if (checkpointOf(config) !== null) return this.#inner.getTuple(config);

    const namespace = namespaceOf(config);
    const tuple = await this.#readHead(config, namespace);
    if (!tuple) return undefined;
    if (!this.#stored.has(tuple.checkpoint.id)) this.#advance(namespace, tuple.checkpoint.id);
    const tasks = tasksOf(tuple);
    for (const [id, task] of tasks) this.#tasks.set(id, task);
    for (const [question, answer] of Object.entries(this.claim.run.call?.answers ?? {})) {
      if (isTaken(answer, tasks)) delete this.answers[question];
    }
    return withoutLooseAnswer(tuple);
  }

  async #readHead(config: Config, namespace: string): Promise<Tuple | undefined> {
    if (namespace !== ROOT || !this.#isOriginFresh) {
      const run = { ...this.claim.run, anchors: Object.fromEntries(this.#heads) };
      return (await findHead(this.#inner, config, run)).tuple;
    }
    this.#isOriginFresh = false;
    return this.origin;
  }

  #advance(namespace: string, id: string): void {
    if (namespace === ROOT && this.#heads.get(ROOT) !== id) this.#heads = new Map();
    this.#heads.set(namespace, id);
    this.#stored.add(id);
  }

  #put(config: Config, checkpoint: Checkpoint, metadata: Metadata, newVersions: object): Promise<Config> {
    const namespace = namespaceOf(config);
    const parent = checkpointOf(config);
    const values = namespace === ROOT && this.claim.settings.validate ? checkpoint.channel_values : undefined;
    if (values) this.#values.set(checkpoint.id, values);
    const caller = this.callers.get(namespace);
    const marked = caller === undefined || namespace.includes(caller) ? metadata : { ...metadata, rmc_caller: caller };
    this.#releaseUpdate(namespace === ROOT);
    const check: Check = () => {
      if (namespace !== ROOT && caller === undefined && !this.#isEdit && metadata.source !== "update")
        throw otherCopy();
      if (!this.mayReopen && dueAt(checkpoint).length > 0) throw refusalError(this.claim.id, { refused: "duplicate" });
      if (parent !== null) allowed(this.claim.id, mayFinish(this.claim.run, [], parent));
      if (!this.#isEdit) allowed(this.claim.id, mayCommit(this.#heads.get(namespace) ?? null, parent));
      // Input is applied by the graph's reducers, so with no graph it is checked one checkpoint later.
      return values && (this.graph || !(START in values)) ? this.#validate(values, inputWrites(values)) : undefined;
    };
    return this.#write(config, check, async () => {
      const stored = await this.#inner.put(config, checkpoint, marked, newVersions);
      this.#advance(namespace, checkpoint.id);
      if (this.#isEdit) this.#noteEdit(namespace, parent, checkpoint);
      return stored;
    });
  }

  #noteEdit(namespace: string, parent: string | null, checkpoint: Checkpoint): void {
    const wasPaused = parent !== null && (this.pauses.has(parent) || this.claim.run.pauses.includes(parent));
    if (wasPaused && this.keepsPauses) this.pauses.add(checkpoint.id);
    if (namespace === ROOT) this.isDone = dueAt(checkpoint).length === 0 && !(START in checkpoint.channel_values);
  }

  #releaseUpdate(isDue: boolean): void {
    const store = isDue ? this.#storeUpdate : null;
    if (!store) return;
    this.#storeUpdate = null;
    // What follows must not be stored without it. If it fails, so do they, with its error.
    this.writes.add([store], async () => {}).catch(() => {});
  }

  #putWrites(config: Config, writes: Write[], task: string, path?: string): Promise<void> {
    // LangGraph files each answer under its interrupt's id, and never reads it back. The claim holds it already.
    if (isInterruptId(task)) return Promise.resolve();
    const checkpoint = checkpointOf(config);
    const isHeldBack = task === NULL_TASK && this.before !== null && namespaceOf(config) === ROOT;
    const isOutput = writes.some(([channel]) => endsTask(channel));
    const isValidated = isOutput && namespaceOf(config) === ROOT && this.claim.settings.validate && this.graph;
    const check: Check = () => {
      if (!isOutput) return this.#noteTaker(config, task, writes);
      const values = isValidated && this.#values.get(checkpoint);
      return values ? this.#validate(values, writes) : undefined;
    };
    const store = (): Promise<void> => this.#inner.putWrites(config, writes, task, path);
    if (isHeldBack) {
      this.#storeUpdate = async () => {
        await this.claim.confirm();
        await store();
      };
      return this.#write(config, check, async () => {});
    }
    this.#releaseUpdate(this.hasTakenAnswer);
    const write = (): Promise<void> => this.#write(config, check, store);
    const hasValues = (): boolean => this.#values.has(checkpoint);
    return isValidated && !hasValues() ? this.writes.until(hasValues).then(write) : write();
  }

  #write<T>(config: Config, check: Check, store: () => Promise<T>): Promise<T> {
    const namespace = namespaceOf(config);
    if (namespace === ROOT) this.#isOriginFresh = false;
    const checkThread: Check = () => {
      // A subgraph may name another thread, as long as its namespace belongs to one task of this one.
      const thread = String(config.configurable?.thread_id);
      if (thread === this.claim.id || namespace.includes(":")) return undefined;
      throw unsupported(`A subgraph wrote to thread "${thread}", which this call has not claimed.`);
    };
    return this.writes.add([checkThread, () => this.#step?.journal.flush(), check, () => this.claim.confirm()], store);
  }

  #validate(values: Checkpoint["channel_values"], writes: readonly Write[]): Promise<void> | undefined {
    return this.claim.settings.validate?.(stateOf(this.graph, values, writes));
  }

  /** Looks for a task that took an answer and then stopped again, at another question or at an error. */
  async #noteTaker(config: Config, id: string, writes: readonly Write[]): Promise<void> {
    const task = this.#tasks.get(id);
    if (!task) return;
    const taken = writes.findLast(([channel]) => channel === RESUME)?.[1];
    const hasTaken = Array.isArray(taken) && taken.length > task.answers;
    const taker = { task: id, index: task.answers };
    const [question] = task.questions;
    if (hasTaken)
      await this.claim.change((run) => noteTaker(run, this.claim.owner, question, taker), { durable: true });
    const succession = successionOf(id, this.claim.run.token, task, writes);
    if (succession) await this.#inner.putWrites(config, ...succession);
    // The task's next interrupt overwrites this one. Only this write then shows a fork that the step had several.
    if (hasTaken && question !== undefined)
      await this.#inner.putWrites(config, [[RESUME, [taken[task.answers]]]], question);
  }
}
