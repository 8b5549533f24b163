// The guard for code that has no framework. It keeps the checkpoints in the guard's own store.
import { randomUUID } from "node:crypto";
import { checkOptions, refuseStray } from "../base/options.ts";
import { claimRun, claimToRemove, receiptKeyOf, spentKeyOf } from "./admission.ts";
import type { CallRequest } from "./core/admit.ts";
import { type Call, pruned, ROOT, type RunRecord } from "./core/run.ts";
import { allowed, badUsage, GuardError } from "./errors.ts";
import { reportRefusal } from "./events.ts";
import { Journal } from "./journal.ts";
import { canonical } from "./json.ts";
import { checkName, digestOf, type GuardOptions, type GuardSettings, optionalName, settingsFrom } from "./options.ts";
import { checkpointKey, decode, encode, type GuardedRun, type RunCheckpoint, RunInProgress } from "./run.ts";
import type { Store } from "./store.ts";
import { signatureOf } from "./usage.ts";
import { load } from "./versions.ts";

/** What a caller does while it holds the claim. It goes on from `run.state`, wherever that stands. */
type ClaimedWork<State, T> = (run: GuardedRun<State>) => T | Promise<T>;

export interface Guard<State> {
  /** Starts a run, or recovers it from its last checkpoint. */
  run<T>(id: string, work: ClaimedWork<State, T>): Promise<T>;
  /**
   * Starts a turn, with `input` as `run.input`. A second delivery carries on that turn or throws "duplicate". It is
   * known by `input_id`, or without one by its content, once its turn has fired an effect.
   */
  send<T>(id: string, message: { input: unknown; input_id?: string | number }, work: ClaimedWork<State, T>): Promise<T>;
  /** Claims the answer to a question from `ask`, and goes on with it. The first answer stands. */
  resume<T>(id: string, reply: { question: string; answer: unknown }, work: ClaimedWork<State, T>): Promise<T>;
  /** Goes back to a question and answers it on a new branch, where effects fire anew. One name makes one fork. */
  fork<T>(
    id: string,
    fork: { name: string; question: string; answer: unknown },
    work: ClaimedWork<State, T>,
  ): Promise<T>;
  /** The last checkpoint's state, and the question that it waits on. It takes no claim. */
  read(id: string): Promise<{ state: State | undefined; question: string | undefined }>;
  /** Deletes a run, with its checkpoints and the results of its effects. */
  forget(id: string): Promise<void>;
}

export function createGuard<State = unknown>(options: GuardOptions<State>, ...stray: never[]): Guard<State> {
  refuseStray(stray, signatureOf("createGuard"));
  const settings = settingsFrom(options, "createGuard");
  const perform = <T>(id: string, work: ClaimedWork<State, T>, request: RequestFor, key?: string): Promise<T> =>
    claimAndWork(settings, id, work, request, key).catch((error: unknown) => {
      reportRefusal(settings, id, error);
      throw error;
    });
  return {
    async run(id, work) {
      return perform(id, work, async () => ({ kind: "recover", at: null }));
    },
    async send(id, message, work) {
      const synonyms = { id: "input_id", inputId: "input_id" };
      checkOptions(message, { ...signatureOf("send"), known: ["input", "input_id"], synonyms });
      const payload = encode(message.input, "An input");
      const name = optionalName(message.input_id, "input_id");
      const inputId = name === null ? null : digestOf("input_id", name, null);
      const digest = digestOf(null, canonical(decode(payload)));
      const request = { kind: "input", at: null, digest, id: inputId, reruns: false, payload } as const;
      return perform(id, work, async (mark) => ({ ...request, isSpent: mark !== null }), spentKeyOf(inputId ?? digest));
    },
    async resume(id, reply, work) {
      checkOptions(reply, { ...signatureOf("resume"), known: ["question", "answer"] });
      const question = checkName(reply.question, "A question");
      const answer = encode(reply.answer, "An answer");
      const digest = digestOf(question, answer);
      const request: CallRequest = { kind: "answer", at: question, digest, answers: answer, payload: null };
      return perform(id, work, async () => request);
    },
    async fork(id, fork, work) {
      checkOptions(fork, { ...signatureOf("fork"), known: ["name", "question", "answer"] });
      const name = checkName(fork.name, "A fork's name");
      const from = checkName(fork.question, "A question");
      const answer = encode(fork.answer, "An answer");
      const request = async (receipt: string | null): Promise<CallRequest> => {
        if (!(await checkpointAt(settings.store, id, from))?.asks) {
          throw badUsage(`Run ${JSON.stringify(id)} never asked the question "${from}".`);
        }
        const digest = digestOf(name, from, answer);
        return { kind: "fork", digest, receipt, from, to: randomUUID(), answer, passes: false, payload: null };
      };
      return perform(id, work, request, receiptKeyOf(name));
    },
    async read(id) {
      const { run } = await load(settings.store, checkName(id, "A run's id"));
      allowed(id, pruned(run));
      const checkpoint = await headOf(settings.store, id, run);
      const head = run.anchors[ROOT];
      const isWaiting = checkpoint?.asks && !run.call?.answers[head];
      return { state: decode<State>(checkpoint?.state), question: isWaiting ? head : undefined };
    },
    async forget(id) {
      await (await claimToRemove(settings, checkName(id, "A run's id"))).remove();
    },
  };
}

/** `entry` is the receipt of a fork, or the mark of an input that is spent. */
type RequestFor = (entry: string | null) => Promise<CallRequest>;

async function claimAndWork<State, T>(
  settings: GuardSettings,
  id: string,
  work: ClaimedWork<State, T>,
  requestFor: RequestFor,
  key?: string,
): Promise<T> {
  checkName(id, "A run's id");
  if (typeof work !== "function") throw badUsage("The last argument must be the function to run.");
  const survey = async (run: RunRecord, entry: string | null) => {
    // A new run stands at a checkpoint with no state. Its id is random, so a run id that is used again gets new keys.
    const head = run.anchors[ROOT] ?? randomUUID();
    const checkpoint = await headOf(settings.store, id, run);
    const amend = (call: Call): Call => {
      // With no graph to start anew, an input would land in the middle of the work that is under way.
      const isMidway = checkpoint?.asks || (run.call !== null && run.call.from !== head);
      if (call.payload === null || !isMidway) return call;
      const next = checkpoint?.asks ? "waits on a question. Answer it" : "has a call that is not finished. Recover it";
      throw new GuardError("unfinished", `Run ${JSON.stringify(id)} ${next}, then send the input again.`);
    };
    const position = { head, waiting: checkpoint?.asks ? [head] : [] };
    return { request: await requestFor(entry), position, amend, checkpoint };
  };
  const { claim, found } = await claimRun(settings, id, survey, key);

  let run: RunInProgress<State> | undefined;
  let result: T;
  try {
    const head = claim.run.anchors[ROOT];
    const checkpoint = head === found.position.head ? found.checkpoint : await headOf(settings.store, id, claim.run);
    run = new RunInProgress<State>(claim, checkpoint, await Journal.open(claim, head));
    result = await work(run);
    await run.finish();
  } catch (error) {
    const outcome = error instanceof GuardError && error.code === "invalid-state" ? "invalid" : "failed";
    // If this fails too, the lease ends by itself. The first error is the one to report.
    await (run ?? claim).release(outcome).catch(() => {});
    throw error;
  }
  await run.release("finished");
  return result;
}

async function headOf(store: Store, id: string, run: RunRecord): Promise<RunCheckpoint | undefined> {
  const checkpoint = run.copyOf ?? run.anchors[ROOT];
  return checkpoint === undefined ? undefined : checkpointAt(store, id, checkpoint);
}

async function checkpointAt(store: Store, id: string, checkpoint: string): Promise<RunCheckpoint | undefined> {
  const [entry] = (await load(store, id, [checkpointKey(checkpoint)])).entries;
  return decode<RunCheckpoint>(entry ?? undefined);
}
