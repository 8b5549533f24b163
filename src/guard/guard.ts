// The guard for code that has no framework. It keeps the checkpoints in the guard's own store.
import { randomUUID } from "node:crypto";
import { claimRun, claimToRemove } from "./admission.ts";
import type { Request } from "./core/admit.ts";
import { ROOT, type Run } from "./core/run.ts";
import { GuardError } from "./errors.ts";
import { checkKeys, checkName, digestOf, type GuardOptions, type Settings, settingsFrom } from "./options.ts";
import { type Checkpoint, checkpointKey, decode, encode, type GuardedRun, RunInProgress } from "./run.ts";
import { load } from "./versions.ts";

/** What a caller does while it holds the claim. It goes on from `run.state`, wherever that stands. */
export type Work<State, T> = (run: GuardedRun<State>) => T | Promise<T>;

export interface Guard<State> {
  /** Starts a run, or recovers it from its last checkpoint. */
  run<T>(id: string, work: Work<State, T>): Promise<T>;
  /** Claims the answer to a question from `ask`, and goes on with it. The first answer stands. */
  resume<T>(id: string, reply: { question: string; answer: unknown }, work: Work<State, T>): Promise<T>;
  /** Goes back to a question and answers it on a new branch, where effects fire anew. One name makes one fork. */
  fork<T>(id: string, fork: { name: string; question: string; answer: unknown }, work: Work<State, T>): Promise<T>;
  /** The last checkpoint's state, and the question that it waits on. It takes no claim. */
  read(id: string): Promise<{ state: State | undefined; question: string | undefined }>;
  /** Deletes a run, with its checkpoints and the results of its effects. */
  forget(id: string): Promise<void>;
}

export function createGuard<State = unknown>(options: GuardOptions<State>): Guard<State> {
  const settings = settingsFrom(options);
  return {
    async run(id, work) {
      return perform(settings, id, work, async () => ({ kind: "recover", at: null }));
    },
    async resume(id, reply, work) {
      checkKeys(reply, ["question", "answer"]);
      const question = checkName(reply.question, "A question");
      const answer = encode(reply.answer, "An answer");
      const digest = digestOf(question, answer);
      const request: Request = { kind: "answer", at: question, digest, answers: answer, payload: null };
      return perform(settings, id, work, async () => request);
    },
    async fork(id, fork, work) {
      checkKeys(fork, ["name", "question", "answer"]);
      const name = checkName(fork.name, "A fork's name");
      const from = checkName(fork.question, "A question");
      const answer = encode(fork.answer, "An answer");
      const request = async (receipt: string | null): Promise<Request> => {
        if (!(await checkpointAt(settings, id, from))?.asks) {
          throw new GuardError("bad-usage", `Run ${JSON.stringify(id)} never asked the question "${from}".`);
        }
        const digest = digestOf(name, from, answer);
        return { kind: "fork", digest, receipt, from, to: randomUUID(), answer, payload: null };
      };
      return perform(settings, id, work, request, name);
    },
    async read(id) {
      const { run } = await load(settings.store, checkName(id, "A run's id"));
      const checkpoint = await headOf(settings, id, run);
      const head = run.anchors[ROOT];
      const isWaiting = checkpoint?.asks && !run.call?.answers[head];
      return { state: checkpoint && decode<State>(checkpoint.state), question: isWaiting ? head : undefined };
    },
    async forget(id) {
      await (await claimToRemove(settings, checkName(id, "A run's id"))).remove();
    },
  };
}

async function perform<State, T>(
  settings: Settings,
  id: string,
  work: Work<State, T>,
  requestFor: (forkReceipt: string | null) => Promise<Request>,
  forkName: string | null = null,
): Promise<T> {
  checkName(id, "A run's id");
  if (typeof work !== "function") throw new GuardError("bad-usage", "The last argument must be the function to run.");
  const survey = async (run: Run, receipt: string | null) => {
    // A new run stands at a checkpoint with no state. Its id is random, so a run id that is used again gets new keys.
    const head = run.anchors[ROOT] ?? randomUUID();
    const checkpoint = await headOf(settings, id, run);
    return {
      request: await requestFor(receipt),
      position: { head, waiting: checkpoint?.asks ? [head] : [] },
      checkpoint,
    };
  };
  const { claim, found } = await claimRun(settings, id, survey, forkName);

  let run: RunInProgress<State> | undefined;
  let result: T;
  try {
    const hasMoved = claim.run.anchors[ROOT] !== found.position.head;
    run = new RunInProgress<State>(claim, hasMoved ? await headOf(settings, id, claim.run) : found.checkpoint);
    result = await work(run);
    await run.finish();
  } catch (error) {
    const outcome = error instanceof GuardError && error.code === "invalid-state" ? "invalid" : "failed";
    await run?.idle();
    // If this fails too, the lease ends by itself. The first error is the one to report.
    await claim.release(outcome, claim.run.anchors).catch(() => {});
    throw error;
  }
  // An answer stays claimed until a checkpoint has moved past its question.
  const isAnswerKept = claim.run.call?.answers[claim.run.anchors[ROOT]] !== undefined;
  await claim.release(isAnswerKept ? "failed" : "finished", claim.run.anchors);
  return result;
}

async function headOf(settings: Settings, id: string, run: Run): Promise<Checkpoint | undefined> {
  const checkpoint = run.copyOf ?? run.anchors[ROOT];
  return checkpoint === undefined ? undefined : checkpointAt(settings, id, checkpoint);
}

async function checkpointAt({ store }: Settings, id: string, checkpoint: string): Promise<Checkpoint | undefined> {
  const [entry] = (await load(store, id, [checkpointKey(checkpoint)])).entries;
  return entry === null ? undefined : (JSON.parse(entry) as Checkpoint);
}
