import type { GuardErrorCode, RefusalCode } from "../base/codes.ts";
import { recogniseCopies } from "../base/copies.ts";
import { messageOf, RmcError } from "../base/errors.ts";
import { isRefusal, type Refusal } from "./core/run.ts";

type Details = Partial<Pick<GuardError, "cause" | "retryAfter" | "key">>;

/** Something that the guard refused to do. `code` is stable; the message may be reworded. */
export class GuardError extends RmcError {
  override readonly name: string = "GuardError";
  declare readonly code: GuardErrorCode;
  /** With "busy": the milliseconds left on the owner's lease, which it may renew or give up sooner. */
  declare readonly retryAfter?: number;
  /** With "in-doubt": the effect's key, for `rmc guard resolve`. */
  declare readonly key?: string;

  constructor(code: GuardErrorCode, message: string, { cause, ...details }: Details = {}) {
    super(code, message, cause === undefined ? undefined : { cause });
    Object.assign(this, details);
  }
}
recogniseCopies(GuardError, "GuardError");

export const badUsage = (message: string): GuardError => new GuardError("bad-usage", message);
export const unsupported = (message: string): GuardError => new GuardError("unsupported", message);

const REASONS: Readonly<Record<Exclude<RefusalCode, "in-doubt" | "diverged">, string>> = {
  busy: "is claimed by another caller. Try again when that call has ended, or its lease has.",
  "lease-lost": "is no longer claimed by this call, which has ended or was taken over. It may not go on.",
  "already-answered": "has already taken a different answer to that question. Recover the run to finish it, or fork.",
  "not-waiting":
    "is not waiting on that question: it was answered already, or never asked. If the run stopped short of " +
    "its question, recover it first. To give another answer on a new branch, fork.",
  "ambiguous-answer":
    "has asked more than one question, so this answer could be a late copy of an earlier one. Say which question " +
    "it is for: resume: { [interrupt.id]: answer }.",
  duplicate:
    "has already carried out this very call. Read its state to see the result. If it is a new input that only looks " +
    "the same, give it a configurable.input_id of its own.",
  unanswered:
    "has a task that went on after a question with no answer. interrupt() pauses by throwing, so let its error " +
    "through every catch around it.",
  "step-ended":
    "did not begin an effect, because the attempt that called it has ended: it timed out, was aborted, failed or " +
    "returned first.",
  "fork-name-taken": "already has a fork of that name, made by a different call. Give each fork its own name.",
  "needs-fork": "would run a step again, and its effects with it. If that is what you want, ask for a fork.",
  unfinished:
    "has taken an answer or performed an effect in a step or call that is not finished. Recover the run and answer " +
    "what it still asks, or fork to leave that behind.",
  "out-of-order": "was given a checkpoint that does not follow the one committed last.",
  pruned:
    "finished and its records were pruned, so a repeat of its effects could not be told from a new request. Use a " +
    "new id, or delete the run through the guard to free this one.",
  "missing-checkpoint":
    "had a checkpoint that is no longer stored, so going on could repeat effects. Restore it, fork from an " +
    "earlier one, or delete the run through the guard.",
};

const FORK = "To fork, give the call a configurable.fork_id, or use guard.fork. Effects fire anew on the new branch.";
const ADVISES_FORK: readonly RefusalCode[] = ["already-answered", "needs-fork", "unfinished"];

/** The error for one of the core's refusals. */
export function refusalError(run: string, refusal: Refusal, cause?: unknown): GuardError {
  const { refused, retryAfter, intent } = refusal;
  const message = `Run ${JSON.stringify(run)} ${reasonFor(refusal, cause)}`;
  if (refused === "in-doubt") return new GuardError(refused, message, { cause, key: intent?.key });
  return new GuardError(refused, message, retryAfter === undefined ? {} : { retryAfter });
}

function reasonFor({ refused, intent, pause, recorded, found }: Refusal, cause: unknown): string {
  if (refused === "diverged") {
    if (recorded === undefined) return String(found);
    const advice =
      "Bring back the code and data that made the record and send the call again, or fork to leave the record " +
      `behind. Make a choice that can vary, such as a model's, in an earlier step.\n${FORK}`;
    return `was replayed and took another path, so it was stopped.\n  recorded: ${recorded}\n  replayed: ${found}\n${advice}`;
  }
  if (pause !== undefined) {
    const advice = `To pass it, give configurable.checkpoint_id: "${pause}".`;
    return `stands at a breakpoint, and this call could be a recovery or a late copy of an earlier approval. ${advice}`;
  }
  if (refused !== "in-doubt") return REASONS[refused] + (ADVISES_FORK.includes(refused) ? `\n${FORK}` : "");
  const why = cause === undefined ? "" : ` (${messageOf(cause)})`;
  const retry = intent?.keyExpires
    ? "While the receiver remembers its key, recovery sends it again. Otherwise ask"
    : "Ask";
  const command = `rmc guard resolve ${intent?.key} --store STORE, and --happened or --did-not-happen`;
  const advice = `${retry} the receiver, then settle it with: ${command}`;
  return `cannot go on: its effect ${JSON.stringify(intent?.name)} may or may not have happened${why}. ${advice}`;
}

/** Gives back a decision of the core, unless it is a refusal, which it throws. */
export function allowed<T>(run: string, decision: T | Refusal): T {
  if (typeof decision === "object" && decision !== null && isRefusal(decision)) throw refusalError(run, decision);
  return decision as T;
}
