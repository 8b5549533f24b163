// The parts of LangGraph.js that the guard relies on, as of 1.7.5. They are structural, so that rmc neither imports
// LangGraph nor cares which copy of it a project has.

export interface Config {
  configurable?: Record<string, unknown>;
  signal?: AbortSignal;
  durability?: string;
  checkpointDuring?: boolean;
  interruptBefore?: Breakpoints;
  interruptAfter?: Breakpoints;
  /** Only LangGraph's own loop sets this. */
  interrupt?: unknown;
}

type Breakpoints = readonly string[] | "*";

export interface Checkpoint {
  id: string;
  ts: string;
  channel_values: Record<string, unknown>;
}

export interface Metadata {
  source?: string;
  /** The checkpoint of each enclosing graph, by namespace. */
  parents?: Record<string, string>;
  /** At the start of a fork that answers a question: the task that first asked it. */
  rmc_asked_by?: string;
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
}

export interface Channel {
  lc_graph_name: string;
  fromCheckpoint(value: unknown): Channel;
  update(values: unknown[]): boolean;
  isAvailable(): boolean;
  get(): unknown;
}

export interface Graph {
  lg_is_pregel: boolean;
  checkpointer?: unknown;
  config?: Config;
  channels: Record<string, Channel>;
  nodes: Record<string, { retryPolicy?: unknown } | undefined>;
  retryPolicy?: unknown;
  streamChannelsList: string[];
  interruptBefore?: Breakpoints;
  interruptAfter?: Breakpoints;
  getSubgraphs(namespace: undefined, recurse: boolean): Iterable<[string, Graph]>;
  getState(config: Config): Promise<{ tasks: unknown[] }>;
  bulkUpdateState(config: Config, supersteps: unknown): Promise<Config>;
  /** Every way of running a graph ends here: invoke, stream, streamEvents and batch. */
  _streamIterator(input: unknown, options?: Config): AsyncIterableIterator<unknown>;
}

/** What LangGraph keeps for one task. */
export interface Scratchpad {
  /** -1 until the task first calls `interrupt`. A retry sets it back. */
  interruptCounter: number;
  subgraphCounter: number;
}

export interface Command {
  lg_name: "Command";
  resume?: unknown;
  update?: unknown;
  goto?: unknown;
}

/** Keys of `configurable`. */
export const LENT_SAVER = "__pregel_checkpointer";
export const IS_NESTED = "__pregel_read";
export const TASK_ID = "__pregel_task_id";
export const SCRATCHPAD = "__pregel_scratchpad";

/** Channels. */
export const START = "__start__";
export const INTERRUPT = "__interrupt__";
export const RESUME = "__resume__";
export const ERROR = "__error__";
export const RETURN = "__return__";

/** The task that a `Command`'s own writes are stored under. */
export const NULL_TASK = "00000000-0000-0000-0000-000000000000";

export const isInterruptId = (id: string): boolean => /^[0-9a-f]{32}$/.test(id);

/** LangGraph also stores each answer as a write, with the interrupt's id in place of a task's. */
export const isTask = (id: string): boolean => id !== NULL_TASK && !isInterruptId(id);

/** Whether a write to `channel` marks its task as over, so that recovery does not run it again. */
export const endsTask = (channel: string): boolean => channel !== INTERRUPT && channel !== RESUME && channel !== ERROR;

export const namespaceOf = (config: Config): string => (config.configurable?.checkpoint_ns as string | undefined) ?? "";

export const checkpointOf = (config?: Config): string | null =>
  (config?.configurable?.checkpoint_id as string | undefined) || null;

/** The config that names a checkpoint, or the latest one if `id` is null, in the thread and namespace of `config`. */
export function at(config: Config, id: string | null): Config {
  const place = { thread_id: config.configurable?.thread_id, checkpoint_ns: namespaceOf(config) };
  return { configurable: id === null ? place : { ...place, checkpoint_id: id } };
}

/** `saver`, but for the members of `overrides`. It stays an instance of its class, with methods such as `setup`. */
export function overlay<S extends object>(saver: S, overrides: object): S {
  return new Proxy(saver, {
    get(target, key) {
      if (Object.hasOwn(overrides, key)) return Reflect.get(overrides, key);
      const value: unknown = Reflect.get(target, key);
      return typeof value === "function" && key !== "constructor" ? value.bind(target) : value;
    },
  });
}
