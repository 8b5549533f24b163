import { setTimeout as sleep } from "node:timers/promises";
import { type Job, Queue } from "bullmq";
import xxhash from "xxhash-wasm";
import { RmcError } from "../../../base/errors.ts";
import { type CellResult, failure } from "../cell.ts";
import type { SweepJob } from "../pool.ts";
import { causeOf, connect } from "./connection.ts";
import { JOB_VERSION, KEY_PREFIX, modelHash, type QueuedModel, queueName, REFUSED, resultSchema } from "./protocol.ts";

/** Jobs asked about in one round trip. Workers take them in order, so those at the front finish first. */
const BATCH = 250;
const POLL_MILLISECONDS = 150;
const OUTAGE_MILLISECONDS = 15_000;
const KEEP = { age: 7 * 24 * 3600 };
const RESUME = "Finished checks are kept, so the same command goes on from here.";

interface Entry {
  readonly index: number;
  readonly id: string;
  readonly data: object;
}

/**
 * Has workers make every check. A job's id is a hash of all that decides its result, so queueing it again adds
 * nothing, and Redis holds the whole of a sweep's progress. A job may run twice, but has one result.
 */
export async function sweepOnQueue(url: string, name: string, family: QueuedModel, work: SweepJob): Promise<void> {
  const { redis, address, close } = await connect(url, { commandTimeout: OUTAGE_MILLISECONDS });
  const queue = new Queue(queueName(name, family), { connection: redis, prefix: KEY_PREFIX });
  // An outage that lasts makes a command time out.
  queue.on("error", () => {});
  try {
    const entries = await entriesFor(await modelHash(family), work);
    await coordinate(queue, entries, work).catch((error: unknown) => {
      if (error instanceof RmcError) throw error;
      throw new RmcError("redis-failed", `Redis at ${address} failed: ${causeOf(error)}\n${RESUME}`, { cause: error });
    });
  } finally {
    close();
    await queue.close();
  }
}

async function entriesFor(hash: string, { choices, bounds }: SweepJob): Promise<Entry[]> {
  const { h64ToString } = await xxhash();
  return choices.map((choice, index) => {
    const data = { version: JOB_VERSION, hash, options: { ...bounds, ...choice } };
    return { index, id: `${hash}-${h64ToString(JSON.stringify(data))}`, data };
  });
}

async function coordinate(queue: Queue, entries: readonly Entry[], { signal, onResult }: SweepJob): Promise<void> {
  const pending = new Set(entries);
  const jobsOf = (batch: readonly Entry[]) => Promise.all(batch.map(({ id }) => queue.getJob(id)));

  async function add(batch: readonly Entry[]): Promise<void> {
    if (batch.length === 0) return;
    const kept = { removeOnComplete: KEEP, removeOnFail: KEEP };
    await queue.addBulk(batch.map(({ id, data }) => ({ name: "check", data, opts: { ...kept, jobId: id } })));
  }

  async function removeIf(batch: readonly Entry[], test: (job: Job) => boolean): Promise<void> {
    const jobs = await jobsOf(batch);
    await Promise.all(jobs.map((job, i) => job && test(job) && queue.remove(batch[i].id)));
  }

  /** Reports the jobs that have finished, and queues again any that Redis has lost. Gives a worker's refusal. */
  async function collect(batch: readonly Entry[]): Promise<string | undefined> {
    const jobs = await jobsOf(batch);
    for (const [i, job] of jobs.entries()) {
      if (!job?.finishedOn) continue;
      if (job.failedReason?.startsWith(REFUSED)) return job.failedReason.slice(REFUSED.length);
      pending.delete(batch[i]);
      onResult(batch[i].index, resultIn(job));
    }
    await add(batch.filter((_, i) => jobs[i] === undefined));
    return undefined;
  }

  for (const batch of batchesOf(pending)) {
    if (signal.aborted) break;
    await removeIf(batch, deservesAnotherTry);
    await add(batch);
  }
  let refusal: string | undefined;
  while (pending.size > 0 && !signal.aborted && refusal === undefined) {
    const before = pending.size;
    const [front] = batchesOf(pending);
    refusal = await collect(front);
    if (pending.size === before) await sleep(POLL_MILLISECONDS);
  }
  // Takes back the jobs that no worker has begun, so that they do not hold up the next sweep.
  for (const batch of batchesOf(pending)) await removeIf(batch, (job) => !job.finishedOn);
  if (refusal !== undefined) throw new RmcError("worker-refused", `${refusal}\n${RESUME}`);
}

function resultIn(job: Job): CellResult {
  if (job.failedReason) return failure(`No worker could finish it: ${job.failedReason}.`);
  return resultSchema.safeParse(job.returnvalue).data ?? failure("Its result in Redis is damaged.");
}

/** Whether an earlier sweep left a result that other workers might better. */
function deservesAnotherTry(job: Job): boolean {
  if (!job.finishedOn) return false;
  const { verdict, stoppedBy } = resultIn(job);
  return verdict === "error" || stoppedBy === "max-memory";
}

function* batchesOf(entries: Iterable<Entry>): Generator<Entry[]> {
  let batch: Entry[] = [];
  for (const entry of entries) {
    if (batch.push(entry) < BATCH) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}
