// Who may run: the decision on every start, answer, fork and recovery.
import {
  type Answer,
  anchor,
  busy,
  type Call,
  type Claimant,
  holdsApproval,
  isRefusal,
  type Refusal,
  ROOT,
  type RunRecord,
  type Turn,
} from "./run.ts";

/** Where the stored checkpoints say that the run stands. */
export interface Position {
  readonly head: string | null;
  /** The questions that are open there. */
  readonly waiting: readonly string[];
  /** Questions that were asked before, if the run's record has not counted them and the request needs them. */
  readonly asked?: readonly string[];
}

/** `at` is the checkpoint that the caller named, if any. Naming one is never taken as the wish to fork. */
export type CallRequest =
  { readonly kind: "recover"; readonly at: string | null } | InputRequest | AnswerRequest | ForkRequest | EditRequest;

interface InputRequest {
  readonly kind: "input";
  readonly at: string | null;
  readonly digest: string;
  /** The digest of the name that its sender gave it. With one, its content does not say whether it is new. */
  readonly id: string | null;
  /** Whether an admission has listed `id`, or failing that `digest`, as spent. */
  readonly isSpent: boolean;
  /** It only amends the state, and the step that was due runs again after it. */
  readonly reruns: boolean;
  /** The input itself, encoded, for a recovery that finds no checkpoint of it. */
  readonly payload: string | null;
}

/** A change to the stored state that runs no step. */
interface EditRequest {
  readonly kind: "edit";
  readonly at: string | null;
  /** Accepts that a step's effects may fire again. */
  readonly forced: boolean;
  /** If it is a named fork. */
  readonly named?: Pick<ForkRequest, "digest" | "receipt">;
}

interface AnswerRequest {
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
  /** Whether the caller named `from`, which is the word to pass a breakpoint there. */
  readonly passes: boolean;
  readonly payload: string | null;
  /** If it brings an input, what a delivery of that with no fork would be known by. */
  readonly input?: Pick<InputRequest, "digest" | "id" | "reruns">;
}

export interface Admission {
  readonly run: RunRecord;
  /** The request repeats one that was admitted before, so its caller only finishes that one. */
  readonly isRetry: boolean;
  /** The digests of inputs that must never start another turn. They are to be stored along with `run`. */
  readonly spent?: readonly string[];
}

/** Claims the run for a request, or refuses it. */
export function admit(
  stored: RunRecord,
  request: CallRequest,
  position: Position,
  claimant: Claimant,
): Admission | Refusal {
  const admission = busy(stored, claimant.now) ?? decide(settle(stored, position), request, position);
  if (isRefusal(admission)) return admission;
  const { owner, now, lease } = claimant;
  const { call: admitted } = admission.run;
  const call = admitted?.isStopped && request.kind !== "edit" ? { ...admitted, isStopped: false } : admitted;
  return { ...admission, run: { ...admission.run, call, token: stored.token + 1, owner, expires: now + lease } };
}

/** Anchors the head that was found, counts its questions, and forgets an input that was turned away before it. */
function settle(stored: RunRecord, { head, waiting, asked: history }: Position): RunRecord {
  const known = head === null ? [] : (stored.asked ?? history);
  const asked = known ? [...new Set([...known, ...waiting])].slice(0, 2) : null;
  const run = { ...(stored.call === null ? withoutUnapplied(stored, head) : stored), asked };
  return head === (run.anchors[ROOT] ?? null) ? run : anchor(run, head === null ? {} : { [ROOT]: head });
}

function decide(run: RunRecord, request: CallRequest, position: Position): Admission | Refusal {
  switch (request.kind) {
    case "recover":
      return recover(run, request.at, position);
    case "input":
      return input(run, request, position);
    case "answer":
      return answer(run, request, position);
    case "fork":
      return fork(withoutUnapplied(run, position.head), request);
    case "edit":
      return edit(withoutUnapplied(run, position.head), request, position.head);
  }
}

function recover(stored: RunRecord, at: string | null, position: Position): Admission | Refusal {
  // The word to pass is for the turn that stands at the pause. Finishing a new input would throw that turn away.
  const isApproval = at !== null && stored.pauses.length > 0 && !stored.call?.hasPassed;
  const run = isApproval ? withoutUnapplied(stored, position.head) : stored;
  return goOn(run, run.call ?? newCall("", position.head), at, position);
}

/** Admits `call` to run the step that is due. It passes a breakpoint only if `at` names that very pause. */
function goOn(run: RunRecord, call: Call, at: string | null, { head, waiting }: Position): Admission | Refusal {
  const isPause = at !== null && run.pauses.includes(at);
  if (isElsewhere(at, head) && !isPause) return { refused: "needs-fork" };
  // A subgraph may pause again and again at one root checkpoint, which then names only the first of those pauses.
  const named = at === null ? [] : isPause || run.passedAt === head ? [at] : [at, ...run.pauses];
  const isHeldUp = run.pauses.length > 0 && !run.pauses.some((pause) => named.includes(pause));
  if (isHeldUp && run.call === null && waiting.length === 0)
    return { refused: "ambiguous-answer", pause: run.pauses[0] };
  if (at === null) return fresh({ ...run, call });
  const passes = [...new Set([...(call.passes ?? []), ...named])];
  const hasPassed = call.hasPassed || run.pauses.some((pause) => named.includes(pause));
  return fresh({ ...run, passedAt: head, call: { ...call, passes, hasPassed } });
}

function input(stored: RunRecord, request: InputRequest, position: Position): Admission | Refusal {
  const { at, digest, id, reruns } = request;
  const { head, waiting } = position;
  const isThisTurn =
    stored.input !== null && (id === null ? digestsOf(stored.input).includes(digest) : stored.input.id === id);
  if (isThisTurn && stored.call) return retry(stored);
  const isParked = waiting.length > 0 || stored.pauses.length > 0;
  if (request.isSpent || (isThisTurn && (id !== null || isParked || hasFired(stored)))) return { refused: "duplicate" };

  const run = withoutUnapplied(stored, head);
  if (reruns ? hasActed(run, head) : isElsewhere(at, head)) return { refused: "needs-fork" };
  // A new turn throws away the step that is under way, with the answers and results that only it knows of.
  const isHalfAnswered = !reruns && run.firstAnswered?.at === head && !waiting.includes(run.firstAnswered.question);
  const isHalfDone =
    (run.call?.acted && !run.call.isStopped) || holdsApproval(run) || hasActed(run, head) || isHalfAnswered;
  const refusal = inDoubt(run) ?? (isHalfDone ? { refused: "unfinished" as const } : null);
  if (refusal) return refusal;

  const call = { ...newCall(digest, head), payload: request.payload };
  const admission = reruns ? goOn(run, call, at, position) : fresh({ ...run, call });
  return isRefusal(admission) ? admission : beginTurn(admission.run, request, head);
}

/** Makes an input the one that the run's turn is known by, and spends the last. */
function beginTurn(
  run: RunRecord,
  { digest, id, reruns }: NonNullable<ForkRequest["input"]>,
  from: string | null,
): Admission {
  const last = run.input && { ...run.input, hasFired: hasFired(run), replaces: null };
  const amends = reruns && last && !last.hasFired ? digestsOf(last) : [];
  const turn = { digest, from, id, hasFired: false, amends, replaces: last };
  const spent = [...(last?.id ? [last.id] : []), ...(last?.hasFired ? digestsOf(last) : [])];
  return { ...fresh({ ...run, input: turn }), spent };
}

/** Drops an input that was claimed and has not reached the checkpoints. Sent again, it is new, unless it has fired. */
function withoutUnapplied(run: RunRecord, head: string | null): RunRecord {
  if (run.input?.from !== head || (run.input.hasFired && hasActed(run, head))) return run;
  return { ...run, input: run.input.replaces ?? null, call: holdsApproval(run) || run.call?.acted ? run.call : null };
}

function edit(run: RunRecord, { at, forced, named }: EditRequest, head: string | null): Admission | Refusal {
  if (named?.receipt) return { refused: named.receipt === named.digest ? "duplicate" : "fork-name-taken" };
  // An edit makes a new checkpoint, from which steps would run again under new keys.
  if (!forced && (hasActed(run, head) || isElsewhere(at, head))) return inDoubt(run) ?? { refused: "needs-fork" };
  if (!forced && holdsApproval(run) && run.call?.from === head) return inDoubt(run) ?? { refused: "unfinished" };
  return inDoubt(run) ?? fresh(run);
}

function answer(stored: RunRecord, request: AnswerRequest, { head, waiting }: Position): Admission | Refusal {
  if (stored.call?.digest === request.digest) return retry(stored);
  const run = withoutUnapplied(stored, head);
  if (isElsewhere(request.at, head) || waiting.length === 0) return { refused: "not-waiting" };
  // A subgraph or a node may ask one question after another at one checkpoint, which then names neither.
  const first = run.firstAnswered?.at === head ? run.firstAnswered : null;
  const isSequel = request.at === null ? run.asked?.length !== 1 : first !== null && first.question !== waiting[0];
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
  const { passes, setting } = (holdsAnswer(run) && earlier) || ({} as Partial<Call>);
  const call = { digest: request.digest, from: head, answers, payload, acted, ...(setting ? { passes, setting } : {}) };
  return fresh({ ...run, firstAnswered, call });
}

function fork(run: RunRecord, request: ForkRequest): Admission | Refusal {
  const { digest, receipt, from, to, answer, passes, payload, input } = request;
  if (receipt !== null && receipt !== digest) return { refused: "fork-name-taken" };
  if (receipt !== null) return run.call?.digest === digest ? retry(run) : { refused: "duplicate" };
  const answers = answer === null ? {} : { [to]: { value: answer } };
  const call = { ...newCall(digest, to), answers, payload, passes: passes || answer !== null ? [to] : [] };
  // Its answer is to a question of its own, which no later call will find waiting.
  const asked = answer === null ? run.asked : [from, to];
  // The anchor moves with the claim, so a fork that dies at any later moment is the branch that recovery finishes.
  const forked = { ...anchor(run, { [ROOT]: to }), copyOf: from, asked, call };
  return inDoubt(run) ?? (input ? beginTurn(forked, input, to) : fresh(forked));
}

/** Nothing may take a run away from an effect whose outcome is unknown. */
export function inDoubt(run: RunRecord): Refusal | null {
  return run.open.length > 0 ? { refused: "in-doubt", intent: run.open[0] } : null;
}

const isElsewhere = (at: string | null, head: string | null): boolean => at !== null && at !== head;
const hasActed = (run: RunRecord, head: string | null): boolean => head !== null && run.actedAt === head;
const holdsAnswer = (run: RunRecord): boolean => Object.keys(run.call?.answers ?? {}).length > 0;
const hasFired = (run: RunRecord): boolean => run.input?.hasFired ?? run.actedAt !== null;
const digestsOf = ({ digest, amends = [] }: Turn): string[] => [...amends, digest];
const fresh = (run: RunRecord): Admission => ({ run, isRetry: false });
const retry = (run: RunRecord): Admission => ({ run, isRetry: true });

function newCall(digest: string, from: string | null): Call {
  return { digest, from, answers: {}, payload: null, acted: false };
}
