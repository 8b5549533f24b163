// What a worker thread is told, and what it answers.
import { messageOf, RmcError } from "../../base/errors.ts";
import { isPlainObject } from "../../base/show.ts";
import { configure } from "../../model/configure.ts";
import type { ModelSource } from "../../model/family.ts";
import type { Job, RoundResult } from "../../search/bfs/jobs.ts";
import { SearchThread } from "../../search/bfs/thread.ts";
import { Batch } from "../../search/expand/batch.ts";
import type { SearchConfig } from "../../search/options.ts";
import { CONTROL } from "../../search/visited/arrays.ts";
import { type Catalog, importSource } from "../load/source.ts";

/** Enough for a worker to build the model for itself, since closures cannot cross threads. */
export interface WorkerSetup {
  readonly source: ModelSource;
  readonly config: SearchConfig;
  /** What `outlineOf` gave in the calling thread. */
  readonly outline: string;
  readonly shared: readonly Int32Array[];
}

/** Errors cross as data, because a thrown one would lose its code. */
export interface WorkerReply {
  readonly round?: RoundResult;
  readonly error?: string;
}

/** What two threads must agree on before they can share a search. */
export function outlineOf({ expander }: SearchThread): string {
  const batch = new Batch(expander.width);
  const { bindings, declared = 0 } = expander.stepper;
  expander.initial(batch);
  const actions = bindings.slice(0, declared).map(({ action }) => action);
  return JSON.stringify([expander.width, expander.truth.length, actions, batch.words.join()]);
}

/** A worker's handler. With no job, it only gets ready. */
export function jobHandler(setup: WorkerSetup, catalog: Catalog): (job?: Job) => Promise<WorkerReply> {
  let ready: Promise<SearchThread> | undefined;
  return async (job) => {
    try {
      ready ??= prepare(setup, catalog);
      const thread = await ready;
      return { round: job && thread.run(withWholeViews(job)) };
    } catch (error) {
      if (job) Atomics.store(job.arrays.control, CONTROL.halt, 1);
      return { error: messageOf(error) };
    }
  };
}

async function prepare({ source, config, outline, shared }: WorkerSetup, catalog: Catalog): Promise<SearchThread> {
  const { definition } = configure(await importSource(source, catalog), config);
  const thread = new SearchThread(
    definition,
    { ...config, tuning: { warmUp: 0 } },
    { shared: shared.map(withWholeViews) },
  );
  if (outlineOf(thread) === outline) return thread;
  throw new RmcError("nondeterministic", "The model came out differently when it was built again.");
}

/** Posting a typed array keeps only the low 32 bits of its byte length, so a view of 4 GiB or more arrives cut short. */
function withWholeViews<T>(value: T): T {
  if (value instanceof Int32Array) return new Int32Array(value.buffer) as T;
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, withWholeViews(part)])) as T;
}
