// The insides of LangGraph's loop and runner that the guard watches, from its pregel/loop.ts and pregel/runner.ts. None
// of them is public, which is why versions.ts refuses a release that has not been tried.
import type { Breakpoints, Checkpoint, Config, GraphChannel, Metadata, StoredWrite, Write } from "./types.ts";

export interface Runnable {
  invoke(input: unknown, config: Config): Promise<unknown>;
}

export interface PregelTask {
  readonly id: string;
  readonly name: string;
  readonly input: unknown;
  readonly path?: readonly unknown[];
  readonly config: Required<Pick<Config, "configurable">> & Config;
  readonly writes: Write[];
  proc: Runnable;
  cache_key?: unknown;
  timeout?: { runTimeout?: number };
}

/** What a node's code has if it is a `ToolNode`. */
interface ToolNode {
  readonly runTool?: unknown;
  readonly tools?: readonly { readonly name: string }[];
}

export interface Loop {
  readonly input: unknown;
  readonly config: Config;
  readonly checkpoint: Checkpoint;
  readonly checkpointMetadata: Metadata;
  readonly checkpointPendingWrites: readonly StoredWrite[];
  readonly channels: Readonly<Record<string, GraphChannel | undefined>>;
  readonly nodes: Readonly<Record<string, { isErrorHandler?: boolean; bound?: ToolNode } | undefined>>;
  readonly tasks: Readonly<Record<string, PregelTask>>;
  readonly interruptBefore: Breakpoints;
  readonly interruptAfter: Breakpoints;
  /** Whether it goes on from its checkpoint, and ignores its input. */
  readonly isResuming: boolean;
  readonly _hasPersistedParent: boolean;
  checkpointer: unknown;
  status: string;
  /** Commits the last step and prepares the next. It gives false if there is none. */
  tick(params: unknown): Promise<boolean>;
  /** Prepares a `task()` that `caller` has called. */
  acceptPush(caller: PregelTask, position: number, call: unknown): Promise<PregelTask | undefined>;
  scheduleErrorHandler(failed: PregelTask, error: unknown): PregelTask | undefined;
  putWrites(task: string, writes: Write[]): void;
}

export interface Runner {
  /** Errors that do not fail the step. */
  readonly handledExceptions: WeakSet<object>;
  /** Runs the tasks of one step. */
  tick(options: { maxConcurrency?: number }): Promise<void>;
  _commit(task: PregelTask, error: unknown): void;
  _shouldRouteToErrorHandler(task: PregelTask): boolean;
}

export interface Interrupt {
  readonly id?: string;
  readonly value?: unknown;
}

/** LangGraph knows its own by these fields. With no interrupts, it is a pause at a static breakpoint. */
export class GraphInterrupt extends Error {
  override readonly name = "GraphInterrupt";
  readonly is_bubble_up = true;
  interrupts: readonly Interrupt[];

  constructor(interrupts: readonly Interrupt[] = []) {
    super("The graph is paused.");
    this.interrupts = interrupts;
  }
}

const nameOf = (error: unknown): unknown => (error as Error | null | undefined)?.name;

export const isPause = (error: unknown): error is GraphInterrupt =>
  nameOf(error) === "GraphInterrupt" || nameOf(error) === "NodeInterrupt";

/** A task that returns `Command.PARENT` ends by throwing this. */
export const isParentCommand = (error: unknown): error is { pregelTaskId: string } => nameOf(error) === "ParentCommand";

export const isRecursionLimit = (error: unknown): boolean => nameOf(error) === "GraphRecursionError";

/** LangGraph knows a `Command` by this name, on any object that is not plain. */
export class GraphCommand {
  readonly lg_name = "Command";
  readonly lc_direct_tool_output = true;
  resume?: unknown;
  update?: unknown;
  goto?: unknown;
  graph?: string;

  constructor(fields: object | null) {
    Object.assign(this, fields);
  }

  _updateAsTuples(): Write[] {
    return Array.isArray(this.update) ? this.update : Object.entries(this.update ?? {});
  }
}

export function isCommand(input: unknown): input is GraphCommand {
  if (typeof input !== "object" || input === null || (input as GraphCommand).lg_name !== "Command") return false;
  const prototype: unknown = Object.getPrototypeOf(input);
  return prototype !== Object.prototype && prototype !== null;
}

const INVALID_RESUME = Symbol.for("langgraph.invalid_resume");

/** The node of LangChain's approval middleware. After its question it only checks the decisions, and throws at a bad one. */
export const REVIEW_NODE = "HumanInTheLoopMiddleware.after_model";

export const rejecting = (error: Error): Error => Object.defineProperty(error, INVALID_RESUME, { value: true });

/** An answer that fails its interrupt's `responseSchema` is never taken. Middleware may have wrapped the error. */
export function isRejectedAnswer(error: unknown, depth = 0): boolean {
  if (typeof error !== "object" || error === null || depth === 10) return false;
  if (error instanceof AggregateError)
    return error.errors.length > 0 && error.errors.every((each) => isRejectedAnswer(each, depth + 1));
  return INVALID_RESUME in error || isRejectedAnswer((error as Error).cause, depth + 1);
}

export interface CompiledGraph {
  lg_is_pregel: boolean;
  name?: string;
  checkpointer?: unknown;
  store?: unknown;
  config?: Config;
  nodes: Record<string, { bound: object }>;
  channels: Record<string, GraphChannel>;
  streamChannelsList: string[];
  getState(config: Config): Promise<{ config: Config; tasks: { id: string; name: string; path?: unknown[] }[] }>;
  bulkUpdateState(config: Config, supersteps: unknown): Promise<Config>;
  /** Every way of running a graph ends here: invoke, stream, streamEvents and batch. */
  _streamIterator(input: unknown, options?: Config): AsyncIterableIterator<unknown>;
  _runLoop(params: { loop: Loop; runner: Runner }): Promise<void>;
}
