// One call to run a guarded graph, from its claim to the input that LangGraph is given.
import { claimRun, type Survey } from "../admission.ts";
import type { Request } from "../core/admit.ts";
import { type Call, ROOT, type Run } from "../core/run.ts";
import { GuardError } from "../errors.ts";
import { checkName } from "../options.ts";
import { checkForkable, newCheckpointId } from "./fork.ts";
import { findHead, type Head } from "./head.ts";
import { positionOf } from "./questions.ts";
import { forkAnswer, inputFor, type Message, messageOf, requestFor } from "./request.ts";
import { type Guarded, rootOf, threadOf } from "./saver.ts";
import { Session } from "./session.ts";
import { at, type Config, checkpointOf, type Graph, type Saver } from "./types.ts";

export interface OpenCall {
  readonly session: Session;
  readonly input: unknown;
  /** Whether no earlier call was left unfinished. */
  readonly isAlone: boolean;
}

/** Claims the thread for `input`, or throws the reason why not. */
export async function openCall(
  { inner, settings }: Guarded,
  graph: Graph,
  input: unknown,
  config: Config,
): Promise<OpenCall> {
  const thread = threadOf(config);
  const root = rootOf(config);
  const address = checkpointOf(config);
  const forkId = config.configurable?.fork_id;
  const forkName = forkId === undefined ? null : checkName(forkId, "configurable.fork_id");
  const message = await messageOf(inner, input, address, forkName);
  const locate = (run: Run): Promise<Head> => findHead(inner, root, run, run.anchors[ROOT]);

  const survey = async (run: Run, receipt: string | null): Promise<Survey & { head?: Head; isAlone: boolean }> => {
    const isAlone = run.call === null;
    if (forkName === null) {
      const head = await locate(run);
      return { request: requestFor(input, message, address), position: positionOf(head.tuple), head, isAlone };
    }
    // A fork from a named checkpoint does not look for the head, so it is a way out when the head is lost.
    const head = receipt === null && address !== null ? undefined : await locate(run);
    const position = head ? positionOf(head.tuple) : { head: run.anchors[ROOT] ?? null, waiting: [] };
    const request = await forkRequest(inner, graph, at(root, address ?? position.head), message, receipt);
    return { request, position, isAlone };
  };
  const { claim, found, isRetry } = await claimRun(settings, thread, survey, forkName);

  const session = new Session(claim, inner, graph, "run");
  try {
    const head = found.head ?? (await locate(claim.run));
    await session.start(head);
    const { kind } = found.request;
    if (kind === "input" && !isRetry) return { session, input, isAlone: found.isAlone };
    const resent = await inputFor(inner, claim.run.call as Call, head.tuple, session.answers);
    const meansNull = kind === "recover" || (kind === "fork" && !isRetry);
    if (resent === null && !meansNull && hasBreakpoints(graph, config)) {
      throw new GuardError(
        "unfinished",
        `Run ${JSON.stringify(thread)} took this call before, and may now stand at a breakpoint, which a retry must ` +
          "not pass. Look at its state, then go on with null as the input.",
      );
    }
    return { session, input: resent, isAlone: found.isAlone };
  } catch (error) {
    throw await session.fail(error);
  }
}

async function forkRequest(
  saver: Saver,
  graph: Graph,
  from: Config,
  message: Message,
  receipt: string | null,
): Promise<Request> {
  const { digest, payload } = message;
  if (receipt !== null) return { kind: "fork", digest, receipt, from: "", to: "", answer: null, payload };
  const source = checkpointOf(from) === null ? undefined : await saver.getTuple(from);
  if (!source) {
    const which = checkpointOf(from) ?? "at all";
    throw new GuardError("bad-usage", `Cannot fork: thread "${threadOf(from)}" has no checkpoint ${which}.`);
  }
  await checkForkable(saver, graph, source, message.answers !== null);
  const answer = forkAnswer(message, source);
  return { kind: "fork", digest, receipt, from: source.checkpoint.id, to: newCheckpointId(), answer, payload };
}

/** At a static breakpoint, LangGraph takes null for the word to go on. */
function hasBreakpoints(graph: Graph, config: Config): boolean {
  const sources = [config, graph.config, graph, ...[...graph.getSubgraphs(undefined, true)].map(([, sub]) => sub)];
  return sources.some((source) => source?.interruptBefore?.length || source?.interruptAfter?.length);
}
