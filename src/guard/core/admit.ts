// Who may run: the decision on every start, answer, fork and recovery.
import { type Answer, busy, type Call, type Claimant, isRefusal, type Refusal, ROOT, type Run } from "./run.ts";

/** Where the stored checkpoints say that the run stands. */
export interface Position {
  readonly head: string | null;
  /** The questions that are open there. */
  readonly waiting: readonly string[];
}

/** `at` is the checkpoint that the caller named, if any. Naming one is never taken as the wish to fork. */
export type Request =
  | { readonly kind: "recover"; readonly at: string | null }
  /** `reruns`: it only amends the state, and the step that was due runs again after it. */
  | { readonly kind: "input"; readonly at: string | null; readonly digest: string; readonly reruns: boolean }
  | AnswerRequest
  | ForkRequest
  | EditRequest;

/** A change to the stored state that runs no step. */
export interface EditRequest {
  readonly kind: "edit";
  readonly at: string | null;
  /** Accepts that a step's effects may fire again. */
  readonly forced: boolean;
  /** If it is a named fork. */
  readonly named?: Pick<ForkRequest, "digest" | "receipt">;
}

export interface AnswerRequest {
  readonly kind: "answer";
  readonly at: string | null;
  readonly digest: string;
  /** Encoded answers by question, or one for whichever question is open. */
  readonly answers: Readonly<Record<string, string>> | string;
  readonly payload: string | null;
}

export interface ForkRequest {
  readonly kind: "fork";
  readonly digest: string;
  /** The digest that was stored when a fork of this name was admitted, if one was. */
  readonly receipt: string | null;
  /** The checkpoint to copy, and an unused id for the copy. */
  readonly from: string;
  readonly to: string;
  readonly answer: string | null;
  readonly payload: string | null;
}

export interface Admission {
  readonly run: Run;
  /** The request repeats one that was admitted before, so its caller only finishes that one. */
  readonly isRetry: boolean;
}

/** Claims the run for a request, or refuses it. */
export function admit(stored: Run, request: Request, position: Position, claimant: Claimant): Admission | Refusal {
  const admission = busy(stored, claimant.now) ?? decide(settle(stored, position.head), request, position);
  if (isRefusal(admission)) return admission;
  const { owner, now, lease } = claimant;
  return { ...admission, run: { ...admission.run, token: stored.token + 1, owner, expires: now + lease } };
}

/** Anchors the head that was found, and forgets an input that never reached the checkpoints. */
function settle(run: Run, head: string | null): Run {
  const input = run.input?.from === head ? null : run.input;
  if (head === (run.anchors[ROOT] ?? null)) return { ...run, input };
  return { ...run, input, anchors: head === null ? {} : { [ROOT]: head }, copyOf: null };
}

function decide(run: Run, request: Request, position: Position): Admission | Refusal {
  const { head, waiting } = position;
  switch (request.kind) {
    case "recover":
      if (isElsewhere(request.at, head)) return { refused: "needs-fork" };
      return fresh({ ...run, call: run.call ?? newCall("", head) });
    case "input": {
      const { digest } = request;
      if (run.input?.digest === digest && run.call) return retry(run);
      if (run.input?.digest === digest && waiting.length > 0) return { refused: "duplicate" };
      if (isElsewhere(request.at, head) || (request.reruns && hasActed(run, head))) return { refused: "needs-fork" };
      if (run.call?.acted) return inDoubt(run) ?? { refused: "unfinished" };
      return inDoubt(run) ?? fresh({ ...run, input: { digest, from: head }, call: newCall(digest, head) });
    }
    case "answer":
      return answer(run, request, position);
    case "fork":
      return fork(run, request);
    case "edit":
      return edit(run, request, head);
  }
}

function edit(run: Run, { at, forced, named }: EditRequest, head: string | null): Admission | Refusal {
  if (named?.receipt) return { refused: named.receipt === named.digest ? "duplicate" : "fork-name-taken" };
  // An edit makes a new checkpoint, from which steps would run again under new keys.
  if (!forced && (hasActed(run, head) || isElsewhere(at, head))) return inDoubt(run) ?? { refused: "needs-fork" };
  return inDoubt(run) ?? fresh({ ...run, input: null });
}

function answer(run: Run, request: AnswerRequest, { head, waiting }: Position): Admission | Refusal {
  if (run.call?.digest === request.digest) return retry(run);
  if (isElsewhere(request.at, head) || waiting.length === 0) return { refused: "not-waiting" };
  // A subgraph or a node may ask one question after another at one checkpoint, which then names neither.
  const first = run.firstAnswered?.at === head ? run.firstAnswered : null;
  const isSequel = request.at !== null && first !== null && first.question !== waiting[0];
  if (typeof request.answers === "string" && (waiting.length > 1 || isSequel)) return { refused: "ambiguous-answer" };
  const given = typeof request.answers === "string" ? { [waiting[0]]: request.answers } : request.answers;

  // An unfinished call at this same head keeps its claims: this one takes them over, and may add to them.
  const earlier = run.call?.from === head ? run.call : null;
  const answers: Record<string, Answer> = { ...earlier?.answers };
  for (const [question, value] of Object.entries(given)) {
    if (!waiting.includes(question)) return { refused: "not-waiting" };
    answers[question] ??= { value };
    if (answers[question].value !== value) return { refused: "already-answered" };
  }
  const isRepeat = earlier !== null && Object.keys(given).some((question) => question in earlier.answers);
  const payload = earlier?.payload ?? (isRepeat ? null : request.payload);
  if (request.payload !== null && request.payload !== payload) return { refused: "already-answered" };
  const acted = run.call?.acted ?? false;
  const firstAnswered = first ?? { at: head, question: Object.keys(given)[0] };
  return fresh({ ...run, firstAnswered, call: { digest: request.digest, from: head, answers, payload, acted } });
}

function fork(run: Run, { digest, receipt, from, to, answer, payload }: ForkRequest): Admission | Refusal {
  if (receipt !== null && receipt !== digest) return { refused: "fork-name-taken" };
  if (receipt !== null) return run.call?.digest === digest ? retry(run) : { refused: "duplicate" };
  const call = { ...newCall(digest, to), answers: answer === null ? {} : { [to]: { value: answer } }, payload };
  // The anchor moves with the claim, so a fork that dies at any later moment is the branch that recovery finishes.
  return inDoubt(run) ?? fresh({ ...run, anchors: { [ROOT]: to }, copyOf: from, input: null, call });
}

/** Nothing may take a run away from an effect whose outcome is unknown. */
export function inDoubt(run: Run): Refusal | null {
  return run.open.length > 0 ? { refused: "in-doubt", intent: run.open[0] } : null;
}

const isElsewhere = (at: string | null, head: string | null): boolean => at !== null && at !== head;
const hasActed = (run: Run, head: string | null): boolean => head !== null && run.actedAt === head;
const fresh = (run: Run): Admission => ({ run, isRetry: false });
const retry = (run: Run): Admission => ({ run, isRetry: true });

function newCall(digest: string, from: string | null): Call {
  return { digest, from, answers: {}, payload: null, acted: false };
}
