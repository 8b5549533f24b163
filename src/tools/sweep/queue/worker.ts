import { once } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { type Job, UnrecoverableError, WaitingError, Worker } from "bullmq";
import { BUILT_IN_NAMES } from "../../../../models/index.ts";
import { RmcError } from "../../../base/errors.ts";
import type { ModelSource } from "../../../model/family.ts";
import { loadModel } from "../../catalog.ts";
import type { CellResult } from "../cell.ts";
import { CheckPool, type Resources } from "../pool.ts";
import { causeOf, connect, unusable } from "./connection.ts";
import { jobSchema, KEY_PREFIX, modelHash, type QueuedModel, queueName, REFUSED } from "./protocol.ts";

/** A dead worker's job goes to another when its lock lapses. One that outlives four workers is given up. */
const RECOVERY = { lockDuration: 10_000, stalledInterval: 2500, maxStalledCount: 3, runRetryDelay: 1000 };
/** To hand checks back. SIGTERM must end the process within a second, and a lock that is left lapses. */
const GOODBYE_MILLISECONDS = 500;

export interface WorkerSpec extends Resources {
  readonly url: string;
  /** QueuedModel files to serve, beside the built-in models. */
  readonly files: readonly string[];
  /** Aborting it hands back the jobs under way, and ends the worker. */
  readonly signal: AbortSignal;
  readonly log: (line: string) => void;
}

interface Served {
  readonly family: QueuedModel;
  /** Worked out at the first job. */
  hash?: Promise<string>;
}

/** Makes checks from the queues until `signal` is aborted. */
export async function serveQueue(spec: WorkerSpec): Promise<void> {
  const { signal, log } = spec;
  const models = await loadModels(spec.files);
  const { redis, address, close } = await connect(spec.url);
  const pool = new CheckPool(spec);
  let lastTrouble: string | undefined;
  const onTrouble = (error: unknown): void => {
    if (signal.aborted || causeOf(error) === lastTrouble) return;
    lastTrouble = causeOf(error);
    log(`Trouble with Redis at ${address}: ${lastTrouble}`);
  };
  redis.setMaxListeners(0).on("ready", () => {
    lastTrouble = undefined;
    log("Connected again.");
  });

  const options = { ...RECOVERY, connection: redis, prefix: KEY_PREFIX, concurrency: pool.threads };
  const workers = [...models].map(([queue, served]) =>
    new Worker(queue, (job) => runJob(job, served, pool, log), options).on("error", onTrouble),
  );
  try {
    // A BullMQ worker whose first connection fails never recovers, so that must end the process.
    await Promise.all(workers.map((worker) => worker.waitUntilReady()));
    log(`Waiting at ${address} for checks of ${[...models.values()].map(({ family }) => family.name).join(", ")}.`);
    if (!signal.aborted) await once(signal, "abort");
  } catch (error) {
    throw unusable(address, error);
  } finally {
    const closed = Promise.all(workers.map((worker) => worker.close(redis.status !== "ready")));
    await pool.close();
    await Promise.race([closed, sleep(GOODBYE_MILLISECONDS, undefined, { ref: false })]);
    close();
  }
}

/** By the name of their queue. Nothing that arrives later can add to these. */
async function loadModels(files: readonly string[]): Promise<Map<string, Served>> {
  const models = new Map<string, Served>();
  for (const name of new Set([...BUILT_IN_NAMES, ...files])) {
    const family = await loadModel(name);
    const queue = queueName(name, family);
    if (models.has(queue)) {
      throw new RmcError("bad-option", `Two of the files hold a model called "${family.name}". Rename one.`);
    }
    models.set(queue, { family });
  }
  return models;
}

async function runJob(job: Job, served: Served, pool: CheckPool, log: WorkerSpec["log"]): Promise<CellResult> {
  const { name } = served.family;
  const refuse = (reason: string): Error => {
    log(`Refused a check of ${name}: ${reason}`);
    return new UnrecoverableError(`${REFUSED}The worker ${process.pid} on ${hostname()} refused a check: ${reason}`);
  };
  const { data } = jobSchema.safeParse(job.data);
  if (data === undefined) throw refuse("it cannot read the job. Run the same version of rmc everywhere.");
  served.hash ??= modelHash(served.family);
  const hash = await served.hash;
  if (data.hash !== hash) {
    const advice = "Restart it with the same model files and the same version of rmc.";
    throw refuse(`its model has the hash ${hash}, and the sweep's has ${data.hash}. ${advice}`);
  }

  const { params, faults } = data.options;
  const label = [name, ...faults, ...Object.entries(params).map((setting) => setting.join("="))].join(" ");
  log(`Checking ${label}`);
  const result = await pool.check(served.family.source as ModelSource, data.options);
  if (result !== undefined) return result;
  await job.moveToWait(job.token);
  throw new WaitingError();
}
