// The parts of LangGraph.js that the guard relies on, as of 1.7.5. They are structural, so that rmc neither imports
// LangGraph nor cares which copy of it a project has.

import { unsupported } from "../errors.ts";

export interface Config {
  configurable?: Record<string, unknown>;
  context?: unknown;
  metadata?: Record<string, unknown>;
  tags?: readonly string[];
  callbacks?: unknown;
  writer?: unknown;
  signal?: AbortSignal;
  heartbeat?(): void;
  durability?: string;
  checkpointDuring?: boolean;
  interruptBefore?: Breakpoints;
  interruptAfter?: Breakpoints;
  /** Only LangGraph's own loop sets this. */
  interrupt?: unknown;
}

export interface ToolCall {
  id?: string;
  name: string;
  args: Record<string, unknown>;
}

export type Breakpoints = readonly string[] | "*";

export interface Checkpoint {
  id: string;
  ts: string;
  channel_values: Record<string, unknown>;
  /** By node, the versions of the channels that triggered it. */
  versions_seen: Record<string, Record<string, number | string>>;
}

export interface Metadata {
  source?: string;
  /** The checkpoint of each enclosing graph, by namespace. */
  parents?: Record<string, string>;
  /** At the start of a fork that answers a question: the task that first asked it. */
  rmc_asked_by?: string;
  /** There too: that question, encoded. */
  rmc_question?: string;
  /** In a `checkpointer: true` subgraph: the task that called it. */
  rmc_caller?: string;
}

export type Write = readonly [channel: string, value: unknown];
export type StoredWrite = readonly [task: string, channel: string, value: unknown];

export interface Tuple {
  config: Config;
  checkpoint: Checkpoint;
  metadata?: Metadata;
  parentConfig?: Config;
  pendingWrites?: StoredWrite[];
}

export interface Saver {
  serde: {
    dumpsTyped(value: unknown): Promise<[string, Uint8Array]>;
    loadsTyped(type: string, data: Uint8Array): Promise<unknown>;
  };
  get(config: Config): Promise<Checkpoint | undefined>;
  getTuple(config: Config): Promise<Tuple | undefined>;
  list(config: Config, options?: { limit?: number; before?: Config }): AsyncIterable<Tuple>;
  put(config: Config, checkpoint: Checkpoint, metadata: Metadata, newVersions: object): Promise<Config>;
  putWrites(config: Config, writes: Write[], task: string, path?: string): Promise<void>;
  deleteThread(thread: string): Promise<void>;
  prune?(threads: readonly string[], options?: { strategy?: string }): Promise<void>;
}

export interface GraphChannel {
  lc_graph_name: string;
  fromCheckpoint(value: unknown): GraphChannel;
  update(values: unknown[]): boolean;
  isAvailable(): boolean;
  get(): unknown;
}

/** What LangGraph keeps for one task. */
export interface Scratchpad {
  /** -1 until the task first calls `interrupt`. */
  interruptCounter: number;
  /** The positions of the next subgraph and the next `task()`. */
  subgraphCounter: number;
  callCounter: number;
  /** The answers to its questions, in order, and one that is for no question in particular. */
  resume: unknown[];
  nullResume: unknown;
  currentTaskInput: unknown;
}

/** Keys of `configurable`. */
export const LENT_SAVER = "__pregel_checkpointer";
export const IS_NESTED = "__pregel_read";
export const TASK_ID = "__pregel_task_id";
export const SCRATCHPAD = "__pregel_scratchpad";
export const SEND = "__pregel_send";
export const CALL = "__pregel_call";
export const PREVIOUS = "__pregel_previous";
export const RESUMING = "__pregel_resuming";
export const ABORT_SIGNALS = "__pregel_abort_signals";
/** The guard's own: the running attempt, and a function that gives the input as an agent's caller sent it. */
export const ATTEMPT = "__rmc_attempt";
export const SENT = "__rmc_sent";

/** How the path of a task begins, if a Send or a `task()` started it. */
export const PUSH = "__pregel_push";

/** Channels. */
export const START = "__start__";
export const INTERRUPT = "__interrupt__";
export const RESUME = "__resume__";
export const ERROR = "__error__";
/** Written with an error that has gone to a handler. */
export const ERROR_SOURCE = "__error_source_node__";
export const NO_WRITES = "__no_writes__";
export const RETURN = "__return__";

/** The task that a `Command`'s own writes are stored under. */
export const NULL_TASK = "00000000-0000-0000-0000-000000000000";

export const isInterruptId = (id: string): boolean => /^[0-9a-f]{32}$/.test(id);

/** LangGraph also stores each answer as a write, with the interrupt's id in place of a task's. */
export const isTask = (id: string): boolean => id !== NULL_TASK && !isInterruptId(id);

/** Whether a write to `channel` is part of its task's output, so that recovery does not run that task again. */
export const endsTask = (channel: string): boolean => ![INTERRUPT, RESUME, ERROR, ERROR_SOURCE].includes(channel);

export const namespaceOf = (config: Config): string => (config.configurable?.checkpoint_ns as string | undefined) ?? "";

export const checkpointOf = (config?: Config): string | null =>
  (config?.configurable?.checkpoint_id as string | undefined) || null;

/** The config that names a checkpoint, or the latest one if `id` is null, in the thread and namespace of `config`. */
export function at(config: Config, id: string | null): Config {
  const place = { thread_id: config.configurable?.thread_id, checkpoint_ns: namespaceOf(config) };
  return { configurable: id === null ? place : { ...place, checkpoint_id: id } };
}

/** What the savers that the guard has been tried with can do, apart from the methods that write. */
const HARMLESS = ["get", "getTuple", "list", "getNextVersion", "getDeltaChannelHistory", "setup", "end", "toJSON"];

/**
 * `saver`, but for the members of `overrides`. It stays an instance of its class. Any method that the guard does not
 * know throws, since it may change checkpoints behind the guard's back.
 */
export function overlay<S extends object>(saver: S, overrides: object): S {
  return new Proxy(saver, {
    get(target, key) {
      if (Object.hasOwn(overrides, key)) return Reflect.get(overrides, key);
      const value: unknown = Reflect.get(target, key);
      if (typeof value !== "function" || key === "constructor") return value;
      if (typeof key === "symbol" || HARMLESS.includes(key) || key in Object.prototype) return value.bind(target);
      return () => {
        const advice = "If it changes no checkpoint, call it on the checkpointer that you wrapped.";
        throw unsupported(`The guard does not know the checkpointer's method ${key}(). ${advice}`);
      };
    },
  });
}
