// What a worker thread is told, and what it answers.
import { messageOf, RmcError } from "../../base/errors.ts";
import { configure } from "../../model/configure.ts";
import type { ModelSource } from "../../model/family.ts";
import { isPlainObject } from "../../base/show.ts";
import { threadFor } from "../../search/exploration.ts";
import { Batch } from "../../search/expand/expander.ts";
import type { SearchOptions } from "../../search/options.ts";
import { checklistFor } from "../../search/checklist.ts";
import { CONTROL } from "../../search/visited/arrays.ts";
import type { SearchThread } from "../../search/bfs/thread.ts";
import type { Job, RoundResult } from "../../search/bfs/jobs.ts";
import { importSource } from "../load/source.ts";

/** Enough for a worker to build the model for itself, since closures cannot cross threads. */
export interface WorkerSetup {
  readonly source: ModelSource;
  readonly options: SearchOptions;
  /** What `outlineOf` gave in the calling thread. */
  readonly outline: string;
}

/** Errors cross as data, because a thrown one would lose its code. */
export interface WorkerReply {
  readonly tally?: RoundResult;
  readonly error?: string;
}

/** What two threads must agree on before they can share a search. */
export function outlineOf({ machine }: SearchThread): string {
  const batch = new Batch(machine.width);
  machine.initial(batch);
  const actions = machine.stepper.bindings.map(({ action }) => action);
  return JSON.stringify([machine.width, machine.truth.length, actions, batch.words.join()]);
}

/** A worker's handler. With no job, it only gets ready. */
export function jobHandler(assignment: WorkerSetup): (job?: Job) => Promise<WorkerReply> {
  let ready: Promise<SearchThread> | undefined;
  return async (job) => {
    try {
      ready ??= prepare(assignment);
      const visitor = await ready;
      return { tally: job && visitor.run(withWholeViews(job)) };
    } catch (error) {
      if (job && job.kind !== "rehash") Atomics.store(job.views.control, CONTROL.halt, 1);
      return { error: messageOf(error) };
    }
  };
}

async function prepare({ source, options, outline }: WorkerSetup): Promise<SearchThread> {
  const instance = configure(await importSource(source), options);
  const visitor = threadFor(instance, checklistFor(instance.definition, options), { ...options, tuning: { warmUp: 0 } });
  if (outlineOf(visitor) === outline) return visitor;
  throw new RmcError("nondeterministic", "The model came out differently when it was built again.");
}

/** Posting a typed array keeps only the low 32 bits of its byte length, so a view of 4 GiB or more arrives cut short. */
function withWholeViews<T>(value: T): T {
  if (value instanceof Int32Array) return new Int32Array(value.buffer) as T;
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, withWholeViews(part)])) as T;
}
