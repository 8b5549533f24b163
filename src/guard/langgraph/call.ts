// One call to run a guarded graph, from its claim to the input that LangGraph is given, and on to how it ended.
import { isA } from "../../base/realms.ts";
import { claimRun, receiptKeyOf, type Survey, spentKeyOf } from "../admission.ts";
import { type ForkRequest, inDoubt } from "../core/admit.ts";
import { type Call, type CallOutcome, isOwed, ROOT, type RunRecord } from "../core/run.ts";
import { allowed, badUsage, GuardError, refusalError } from "../errors.ts";
import { digestOf } from "../options.ts";
import { checkForkable, newCheckpointId } from "./fork.ts";
import { type Guarded, nameIn, rootOf, threadOf } from "./guarded.ts";
import { findHead, type Head } from "./head.ts";
import { type CompiledGraph, isRecursionLimit, isRejectedAnswer } from "./internals.ts";
import { askedIn, positionOf } from "./questions.ts";
import { type EncodedInput, encodedInputOf, forkAnswer, inputFor, requestFor } from "./request.ts";
import { ThreadCall } from "./session.ts";
import { restore, settingOf } from "./setting.ts";
import { at, type Config, checkpointOf, type Saver, SENT } from "./types.ts";
import { checkFirstUpdate, LostUpdate } from "./update.ts";

interface Found extends Survey {
  readonly head?: Head;
  /** The call that was left unfinished before this one. */
  readonly earlier: Call | null;
}

/**
 * Claims the thread for `input`, or throws the reason why not, and releases it once `runGraph` has ended. That gets the
 * caller's config, or that of the call which it finishes.
 */
export async function runCall(
  guarded: Guarded,
  graph: CompiledGraph,
  input: unknown,
  given: Config,
  runGraph: (session: ThreadCall, input: unknown, config: Config) => Promise<void>,
): Promise<void> {
  const { inner, settings } = guarded;
  const thread = threadOf(given);
  const root = rootOf(given);
  const address = checkpointOf(given);
  const forkName = nameIn(given, "fork_id");
  const inputName = nameIn(given, "input_id");
  const inputId = inputName === null ? null : digestOf("input_id", inputName, null);
  const sent = (given.configurable?.[SENT] as (() => unknown) | undefined)?.();
  const message = await encodedInputOf(inner, input, address, forkName, sent);
  const isInput = message.answers === null && input !== null && input !== undefined;

  let config = given;
  const survey = async (run: RunRecord, entry: string | null): Promise<Found> => {
    // A fork from a named checkpoint does not look for the head, so it is a way out when the head is lost.
    const head = forkName !== null && entry === null && address !== null ? undefined : await findHead(inner, root, run);
    const amend = (call: Call): Call => {
      const isNewUpdate = forkName === null && message.answers !== null && message.payload !== null;
      if (isNewUpdate && call.payload !== run.call?.payload && call.payload !== null) checkFirstUpdate(head?.tuple);
      const setting = settingOf(given);
      config = given;
      if (call.setting === undefined || call.setting === setting) return { ...call, setting };
      config = allowed<Config>(thread, restore(call.setting, given, isBound(run.call)));
      return { ...call, setting: settingOf(config) };
    };
    const position = head ? positionOf(head.tuple) : { head: run.anchors[ROOT] ?? null, waiting: [] };
    if (forkName !== null) {
      const from = at(root, address ?? position.head);
      const fork = await forkRequest(inner, graph, from, message, entry, address !== null);
      const digest = isInput && (await encodedInputOf(inner, input, null, null, sent)).digest;
      const request = digest ? { ...fork, input: { digest, id: inputId, reruns: false } } : fork;
      return { request, position, amend, earlier: run.call };
    }
    const mustCount = typeof message.answers === "string" && address === null && run.asked === null;
    const asked = mustCount ? await askedIn(inner.list(at(root, null))) : undefined;
    const request = requestFor(input, message, address, inputId, entry !== null);
    return { request, position: { ...position, asked }, head, amend, earlier: run.call };
  };
  const key = forkName !== null ? receiptKeyOf(forkName) : isInput ? spentKeyOf(inputId ?? message.digest) : null;
  const { claim, found, isRetry } = await claimRun(settings, thread, survey, key);

  const session = new ThreadCall(claim, guarded, graph, "run");
  let admitted: unknown;
  try {
    const head = found.head ?? (await findHead(inner, root, claim.run));
    await session.start(head);
    const call = claim.run.call as Call;
    const isDue = found.request.kind === "input" && call.digest === message.digest && call.from === found.position.head;
    admitted = isDue ? input : await inputFor(inner, call, head.tuple, session.answers);
  } catch (error) {
    throw await session.fail(error);
  }
  await carryOut(session, { ...found, isRetry }, admitted, given.signal, () => runGraph(session, admitted, config));
}

/** Runs an admitted call and releases its claim. Even if LangGraph threw nothing, the call may have failed. */
async function carryOut(
  session: ThreadCall,
  { request, earlier, position, isRetry }: Found & { isRetry: boolean },
  input: unknown,
  signal: AbortSignal | undefined,
  runGraph: () => Promise<void>,
): Promise<void> {
  const { claim } = session;
  // Only the caller who brought an answer can be told that it was not taken. For anyone else it stays claimed.
  const bringsAnswer = request.kind === "answer" && !isRetry && !isBound(earlier);
  const isBareRecovery = request.kind === "recover" && earlier === null;
  const due = Object.keys(session.answers);
  const outcomeOf = (error: unknown): CallOutcome => {
    if (isRejectedAnswer(error)) return "finished";
    const neverRan = (earlier === null && !session.hasBegun) || (position.head === null && input === null);
    const isTurnedAway = error instanceof LostUpdate || (error instanceof GuardError && error.code === "diverged");
    if (neverRan || (isTurnedAway && (bringsAnswer || isBareRecovery))) return "invalid";
    const isCancelled = signal?.aborted === true && signal.reason?.name !== "TimeoutError";
    return isRecursionLimit(error) || (isCancelled && !isOwed(claim.run, session.head)) ? "stopped" : "failed";
  };
  try {
    await runGraph();
  } catch (error) {
    throw await session.fail(refusalAmong(error) ?? error, outcomeOf(error));
  }
  const doubt = session.isDone ? inDoubt(claim.run) : null;
  if (doubt) throw await session.fail(refusalError(claim.id, doubt));
  await session.finish();
  if (bringsAnswer && due.some((question) => !session.handed.has(question))) {
    const recorded = "the question that this answer is for";
    throw refusalError(claim.id, { refused: "diverged", recorded, found: "no task that asks it" });
  }
  if (isBareRecovery && position.waiting.length === 0 && session.heldAt !== null)
    throw refusalError(claim.id, { refused: "ambiguous-answer", pause: session.heldAt });
}

/** LangGraph bundles the errors of parallel tasks, where no caller looks for a `code`. A doubt matters most. */
function refusalAmong(error: unknown): GuardError | undefined {
  const flattened = (each: unknown): unknown[] =>
    isA(each, Error) && each.name === "AggregateError" ? (each as AggregateError).errors.flatMap(flattened) : [each];
  const refusals = flattened(error).filter((each) => each instanceof GuardError);
  return refusals.find(({ code }) => code === "in-doubt") ?? refusals.find(({ code }) => code !== "step-ended");
}

/** Whether a call has been given someone's word, or has acted. */
function isBound(call: Call | null): boolean {
  return call !== null && (call.acted || Object.keys(call.answers).length > 0 || (call.passes?.length ?? 0) > 0);
}

async function forkRequest(
  saver: Saver,
  graph: CompiledGraph,
  from: Config,
  message: EncodedInput,
  receipt: string | null,
  passes: boolean,
): Promise<ForkRequest> {
  const { digest, payload } = message;
  if (receipt !== null) return { kind: "fork", digest, receipt, from: "", to: "", answer: null, passes, payload };
  const source = checkpointOf(from) === null ? undefined : await saver.getTuple(from);
  if (!source) {
    const which = checkpointOf(from) ?? "at all";
    throw badUsage(`Cannot fork: thread "${threadOf(from)}" has no checkpoint ${which}.`);
  }
  await checkForkable(saver, graph, source, message.answers !== null);
  const answer = forkAnswer(message, source);
  return { kind: "fork", digest, receipt, from: source.checkpoint.id, to: newCheckpointId(), answer, passes, payload };
}
