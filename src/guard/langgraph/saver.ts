import { refuseStray } from "../../base/options.ts";
import { claimRun, receiptKeyOf } from "../admission.ts";
import { type Anchors, type CallOutcome, holdsApproval, ROOT, type RunRecord } from "../core/run.ts";
import { badUsage, GuardError, refusalError } from "../errors.ts";
import { reportRefusal } from "../events.ts";
import { digestOf, type GuardOptions, settingsFrom } from "../options.ts";
import { signatureOf } from "../usage.ts";
import { load } from "../versions.ts";
import type { Supersteps } from "./edit.ts";
import { GUARDED, type Guarded, guardedOf, nameIn, rootOf, threadOf } from "./guarded.ts";
import { findHead } from "./head.ts";
import type { CompiledGraph } from "./internals.ts";
import { positionOf } from "./questions.ts";
import { deleteThread, pruneThreads } from "./removal.ts";
import { encodedInputOf } from "./request.ts";
import { sessionOf, ThreadCall } from "./session.ts";
import { type Config, checkpointOf, LENT_SAVER, namespaceOf, overlay, type Saver, type Tuple } from "./types.ts";
import { checkSaver } from "./versions.ts";

export interface GuardSaverOptions<State> extends GuardOptions<State> {
  /**
   * Says whether an answer to the question that was shown holds for the one that a replay asks, when they differ: in
   * a timestamp, say. Both come as JSON. Unless it returns true, the answer throws "diverged".
   */
  sameQuestion?(shown: unknown, now: unknown): boolean;
}

/** Any LangGraph.js checkpointer. */
export type Checkpointer = Record<"getTuple" | "list" | "put" | "putWrites", (...args: never[]) => unknown>;

/**
 * Wraps a LangGraph.js checkpointer. Compile a graph with the result, and pass that graph to `guardGraph`: until
 * then it refuses to run. Reading takes no claim.
 */
export function guardSaver<S extends Checkpointer, State = Record<string, unknown>>(
  saver: S,
  options: GuardSaverOptions<State>,
  ...stray: never[]
): S {
  refuseStray(stray, signatureOf("guardSaver"));
  const inner = saver as unknown as Saver;
  if (typeof inner?.getTuple !== "function" || typeof inner.serde !== "object" || guardedOf(inner)) {
    throw badUsage("guardSaver needs a LangGraph.js checkpointer that is not yet guarded.");
  }
  const settings = settingsFrom(options, "guardSaver", ["sameQuestion"]);
  const { sameQuestion } = options;
  if (sameQuestion !== undefined && typeof sameQuestion !== "function")
    throw badUsage("sameQuestion must be a function.");
  checkSaver(inner);
  const guarded: Guarded = { inner, settings, sameQuestion };
  // With no thread there is nothing to claim, and the saver has its own way to complain.
  const write = <T>(config: Config, outcome: CallOutcome, action: (saver: Saver) => Promise<T>): Promise<T> =>
    hasThread(config) ? edit(guarded, null, config, outcome, (session) => action(session.saver)) : action(inner);
  const members: Omit<Saver, "serde" | "list"> = {
    get: async (config) => (await read(guarded, config))?.checkpoint,
    getTuple: (config) => read(guarded, config),
    put: async (...args) => write(args[0], "finished", (session) => session.put(...args)),
    // Writes alone leave the head where it is, so a call that is unfinished there must stay so.
    putWrites: async (...args) => write(args[0], "failed", (session) => session.putWrites(...args)),
    deleteThread: (thread) => deleteThread(guarded, thread),
    ...(inner.prune && { prune: (threads, pruning) => pruneThreads(guarded, threads, pruning) }),
  };
  return overlay(saver, { [GUARDED]: guarded, ...members });
}

/** A call of a guarded graph's `updateState`. */
interface Update {
  readonly graph: CompiledGraph;
  readonly supersteps: Supersteps;
}

/** Changes a thread's checkpoints under a claim, with no step running. Without `update`, it is one bare write. */
export async function edit<T>(
  guarded: Guarded,
  update: Update | null,
  config: Config,
  outcome: CallOutcome,
  action: (session: ThreadCall) => Promise<T>,
): Promise<T> {
  const { inner, settings } = guarded;
  const { fork_id: forkId, checkpoint_map: enclosing } = config.configurable ?? {};
  const address = namespaceOf(config) === ROOT ? checkpointOf(config) : ((enclosing as Anchors)?.[ROOT] ?? null);
  const name = update && nameIn(config, "fork_id");
  const digest = name === null ? null : (await encodedInputOf(inner, update?.supersteps, address, name)).digest;
  const key = name === null ? update && (await editKeyOf(inner, update, config)) : receiptKeyOf(name);
  const survey = async (run: RunRecord, receipt: string | null) => {
    const head = await findHead(inner, rootOf(config), run);
    const position = positionOf(head.tuple);
    // While the checkpoint that it made is the head, the same edit is only a retry.
    const isRepeat = name === null && address === null && receipt !== null && receipt !== position.head;
    const isAtStake = run.actedAt !== null || run.pauses.length > 0 || position.waiting.length > 0;
    // Made as a node, such as a reviewer's, it decides what runs next.
    const isStandIn = update?.supersteps.some(({ updates }) => updates.some(({ asNode }) => asNode !== undefined));
    if (isRepeat && isAtStake && isStandIn) throw refusalError(threadOf(config), { refused: "duplicate" });
    const mayReopen = !(isRepeat && isAtStake && run.standing === "finished");
    // A checkpointer takes writes at any checkpoint, and so does this one until the thread has an effect to repeat.
    const at = update || run.actedAt !== null ? address : null;
    const named = digest === null ? undefined : { digest, receipt };
    return { request: { kind: "edit", at, forced: forkId !== undefined, named } as const, position, head, mayReopen };
  };
  const { claim, found } = await claimRun(settings, threadOf(config), survey, key);
  const session = new ThreadCall(claim, guarded, update?.graph ?? null, "edit");
  session.mayReopen = found.mayReopen;
  let result: T;
  try {
    await session.start(found.head);
    result = await action(session);
  } catch (error) {
    const failure = await session.fail(error);
    reportRefusal(settings, claim.id, failure);
    throw failure;
  }
  // An approval that a failed call has yet to carry out outlasts an edit which leaves its steps to run.
  const keepsCall = update !== null && name === null && !session.isDone && holdsApproval(claim.run);
  // Recovery cannot finish an edit, so its name is taken only once it is done.
  await session.finish(keepsCall ? "failed" : outcome, key === null ? null : [key, digest ?? session.head ?? ""]);
  return result;
}

/** The entry that holds the checkpoint which an edit made, by which a second delivery of it is known. */
async function editKeyOf(saver: Saver, update: Update, config: Config): Promise<string> {
  const content = nameIn(config, "input_id") ?? (await encodedInputOf(saver, update.supersteps, null, null)).digest;
  return `edit:${digestOf(namespaceOf(config), content)}`;
}

/** Gives the checkpoint that recovery would start from. */
async function read({ inner, settings }: Guarded, config: Config): Promise<Tuple | undefined> {
  if (config.interrupt !== undefined && !sessionOf(config.configurable?.[LENT_SAVER])) {
    throw new GuardError(
      "unguarded",
      "This graph has a guarded checkpointer but was run without the guard. Run what guardGraph(graph) returns, " +
        "and if it is a subgraph, guard the outermost graph.",
    );
  }
  if (checkpointOf(config) !== null || !hasThread(config)) return inner.getTuple(config);
  const { run } = await load(settings.store, threadOf(config));
  return (await findHead(inner, config, run)).tuple;
}

const hasThread = (config: Config): boolean => (config.configurable?.thread_id ?? "") !== "";
