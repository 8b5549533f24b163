import { setTimeout as sleep } from "node:timers/promises";
import { type Job, Queue } from "bullmq";
import xxhash from "xxhash-wasm";
import { RmcError } from "../../../base/errors.ts";
import { checkOptions } from "../../../base/options.ts";
import type { Checkable, FamilyInfo } from "../../../model/family.ts";
import { type CellResult, failure } from "../cell.ts";
import type { SweepJob } from "../pool.ts";
import { causeOf, connect } from "./connection.ts";
import { JOB_VERSION, KEY_PREFIX, modelHash, queueName, REFUSED, resultSchema } from "./protocol.ts";

/** Jobs asked about in one round trip. Workers take them in order, so those at the front finish first. */
const BATCH = 250;
const POLL_MILLISECONDS = 150;
const OUTAGE_MILLISECONDS = 15_000;
const KEEP = { age: 7 * 24 * 3600 };
const RESUME = "Finished checks are kept, so the same command goes on from here.";

export interface Destination {
  readonly url: string;
  readonly family: Checkable & FamilyInfo;
  readonly isBuiltIn: boolean;
}

interface Entry {
  readonly index: number;
  readonly id: string;
  readonly data: object;
}

/**
 * Has workers make every check. A job's id is a hash of all that decides its result, so queueing it again adds
 * nothing, and Redis holds the whole of a sweep's progress. A job may run twice, but has one result.
 */
export async function sweepOnQueue(destination: Destination, assignment: SweepJob): Promise<void> {
  checkOptions(destination, { owner: "sweepOnQueue", known: ["url", "family", "isBuiltIn"] });
  const { url, family, isBuiltIn } = destination;
  const { redis, address, close } = await connect(url, { commandTimeout: OUTAGE_MILLISECONDS });
  const queue = new Queue(queueName(family.name, isBuiltIn), { connection: redis, prefix: KEY_PREFIX });
  // An outage that lasts makes a command time out.
  queue.on("error", () => {});
  try {
    const entries = await entriesFor(await modelHash(family), assignment);
    await new Coordinator(queue, entries, assignment).run().catch((error: unknown) => {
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

class Coordinator {
  private readonly queue: Queue;
  private readonly assignment: SweepJob;
  private readonly pending: Set<Entry>;

  constructor(queue: Queue, entries: readonly Entry[], assignment: SweepJob) {
    this.queue = queue;
    this.pending = new Set(entries);
    this.assignment = assignment;
  }

  async run(): Promise<void> {
    const { pending, queue } = this;
    const { signal } = this.assignment;
    let refusal: string | undefined;
    for (const batch of batchesOf(pending)) {
      if (signal.aborted) break;
      const jobs = await this.jobsOf(batch);
      await Promise.all(batch.map(({ id }, i) => deservesAnotherTry(jobs[i]) && queue.remove(id)));
      await this.add(batch);
    }
    while (pending.size > 0 && !signal.aborted && refusal === undefined) {
      const before = pending.size;
      const [front] = batchesOf(pending);
      refusal = await this.collect(front);
      if (pending.size === before) await sleep(POLL_MILLISECONDS);
    }
    await this.withdraw();
    if (refusal !== undefined) throw new RmcError("worker-refused", `${refusal}\n${RESUME}`);
  }

  /** Reports the jobs that have finished, and queues again any that Redis has lost. Gives a worker's refusal. */
  private async collect(batch: readonly Entry[]): Promise<string | undefined> {
    const jobs = await this.jobsOf(batch);
    for (const [i, job] of jobs.entries()) {
      if (!job?.finishedOn) continue;
      if (job.failedReason?.startsWith(REFUSED)) return job.failedReason.slice(REFUSED.length);
      this.pending.delete(batch[i]);
      this.assignment.onResult(batch[i].index, resultIn(job));
    }
    await this.add(batch.filter((_, i) => jobs[i] === undefined));
    return undefined;
  }

  /** Takes back the jobs that no worker has begun, so that they do not hold up the next sweep. */
  private async withdraw(): Promise<void> {
    for (const batch of batchesOf(this.pending)) {
      const jobs = await this.jobsOf(batch);
      await Promise.all(batch.map(({ id }, i) => jobs[i] && !jobs[i].finishedOn && this.queue.remove(id)));
    }
  }

  private async add(batch: readonly Entry[]): Promise<void> {
    if (batch.length === 0) return;
    const kept = { removeOnComplete: KEEP, removeOnFail: KEEP };
    await this.queue.addBulk(batch.map(({ id, data }) => ({ name: "check", data, opts: { ...kept, jobId: id } })));
  }

  private jobsOf(batch: readonly Entry[]): Promise<(Job | undefined)[]> {
    return Promise.all(batch.map(({ id }) => this.queue.getJob(id)));
  }
}

function resultIn(job: Job): CellResult {
  if (job.failedReason) return failure(`No worker could finish it: ${job.failedReason}.`);
  return resultSchema.safeParse(job.returnvalue).data ?? failure("Its result in Redis is damaged.");
}

/** Whether an earlier sweep left a result that other workers might better. */
function deservesAnotherTry(job: Job | undefined): boolean {
  if (!job?.finishedOn) return false;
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
