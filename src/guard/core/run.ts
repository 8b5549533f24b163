// The core makes every decision of the guard, as pure functions of a run's stored record and the store's clock. It
// does no I/O, so models/guard can import it and rmc can check it. This file has the record and its lease.
import type { RefusalCode } from "../../base/codes.ts";

/** Everything that the guard stores about one run, but for the results of its effects. Times are in milliseconds. */
export interface RunRecord {
  /** The fencing token. Each claim takes the next one. */
  readonly token: number;
  /** Who holds the claim, or held it last without giving it up. No two claims have the same owner. */
  readonly owner: string | null;
  /** When the owner's lease ends. */
  readonly expires: number;
  /** The checkpoints that recovery must start at or descend from, by namespace. The run's own is `ROOT`. */
  readonly anchors: Anchors;
  /** While the root anchor is the start of a fork, the checkpoint that it copies. */
  readonly copyOf: string | null;
  /** The input that began the present turn. */
  readonly input: Turn | null;
  /** The call that was admitted and has not finished. Recovery finishes it. */
  readonly call: Call | null;
  /** The root checkpoint at which an effect last began. */
  readonly actedAt: string | null;
  /** The first question that was answered at the root checkpoint where one last was. */
  readonly firstAnswered: { readonly at: string | null; readonly question: string } | null;
  /** The first two questions that the run was found waiting on. Null if its history has not been counted. */
  readonly asked: readonly string[] | null;
  /** The checkpoints at which it stands at a static breakpoint: the root's, or those of subgraphs. */
  readonly pauses: readonly string[];
  /** The root checkpoint at which a caller last gave the word to pass a breakpoint. */
  readonly passedAt: string | null;
  /** The root checkpoint at which a subgraph's state was last edited. */
  readonly editedAt: string | null;
  /** The root checkpoint whose step last wrote to its journal. */
  readonly journalAt: string | null;
  /** Effects whose intent is recorded and whose outcome is not. */
  readonly open: readonly Intent[];
  /** Where the last call left it: with nothing more to run, or waiting for a caller. Null if that is not known. */
  readonly standing: "waiting" | "finished" | null;
  /** Whether its entries were deleted, so that nothing tells a repeat from a new request. */
  readonly isPruned: boolean;
}

export type Anchors = Readonly<Record<string, string>>;

export interface Turn {
  /** Of the input's content. */
  readonly digest: string;
  /** The head that it was sent to. */
  readonly from: string | null;
  /** The digest of the name that its sender gave it. */
  readonly id?: string | null;
  /** Whether an effect has begun since. A record in format 1 does not say. */
  readonly hasFired?: boolean;
  /** The digests of the inputs that this one only amended. */
  readonly amends?: readonly string[];
  /** The turn that goes on if this input never reaches the checkpoints. */
  readonly replaces?: Turn | null;
}

export interface Call {
  /** Equal for a call and its retries. */
  readonly digest: string;
  /** The head when it was admitted. */
  readonly from: string | null;
  /** The answers that it has claimed, by question. */
  readonly answers: Readonly<Record<string, Answer>>;
  /** Whatever else it carried for the step at `from`, encoded. */
  readonly payload: string | null;
  /** Whether it has begun an effect. */
  readonly acted: boolean;
  /** The checkpoints at whose breakpoints it may go on. */
  readonly passes?: readonly string[];
  /** Whether the run stood at one of those, which makes the call an approval. */
  readonly hasPassed?: boolean;
  /** Whether it ended on its caller's word: a cancel, or a limit on steps. Nobody should finish it unasked. */
  readonly isStopped?: boolean;
  /** The configuration that it was made with, encoded. Whoever finishes it uses the same. */
  readonly setting?: string;
}

export interface Answer {
  /** Encoded. */
  readonly value: string;
  readonly taker?: Taker;
}

/** The task that took an answer and did not finish, and how many answers that task had before. */
type Taker = { readonly task: string; readonly index: number };

export interface Intent {
  readonly key: string;
  readonly name: string;
  /** The checkpoints and tasks that it runs within. None of them may finish while it is open. */
  readonly scope: readonly string[];
  /** The owner that made the latest attempt. */
  readonly owner: string;
  readonly attempts: number;
  readonly startedAt: number;
  /** Until when the receiver honours the key; null if it does not. */
  readonly keyExpires: number | null;
}

/** An effect whose outcome is not known. */
export type Doubt = Pick<Intent, "key" | "name"> & Partial<Pick<Intent, "keyExpires">>;

/** A would-be owner, at one reading of the store's clock. */
export interface Claimant {
  readonly owner: string;
  readonly now: number;
  readonly lease: number;
}

export interface Refusal {
  readonly refused: RefusalCode;
  /** With "busy": how long the lease has left. */
  readonly retryAfter?: number;
  /** With "in-doubt". */
  readonly intent?: Doubt;
  /** With "ambiguous-answer" at a static breakpoint: the checkpoint to name in order to pass it. */
  readonly pause?: string;
  /** With "diverged": what the record has, and what the replay came to in its place. `found` alone is a sentence. */
  readonly recorded?: string;
  readonly found?: string;
}

export const ROOT = "";

export const NEW_RUN: RunRecord = {
  token: 0,
  owner: null,
  expires: 0,
  anchors: {},
  copyOf: null,
  input: null,
  call: null,
  actedAt: null,
  firstAnswered: null,
  asked: null,
  pauses: [],
  passedAt: null,
  editedAt: null,
  journalAt: null,
  open: [],
  standing: null,
  isPruned: false,
};

export function isRefusal(decision: object): decision is Refusal {
  return "refused" in decision;
}

/** Whether someone holds a lease that has not ended. */
export function isHeld(run: RunRecord, now: number): boolean {
  return run.owner !== null && now < run.expires;
}

/** Refuses anyone while a lease lasts. */
export function busy(run: RunRecord, now: number): Refusal | null {
  return isHeld(run, now) ? { refused: "busy", retryAfter: run.expires - now } : null;
}

/** Whether a call has been given someone's word: an answer, or the order to pass a breakpoint. */
export function holdsApproval({ call }: RunRecord): boolean {
  return Object.keys(call?.answers ?? {}).length > 0 || call?.hasPassed === true;
}

/** Whether its call must yet be finished: it holds an approval, or the state does not show an effect that has begun. */
export function isOwed(run: RunRecord, head = run.anchors[ROOT]): boolean {
  return holdsApproval(run) || run.open.length > 0 || run.actedAt === head;
}

/** Whether it has no owner, no unfinished call and no open effect. */
export function isSettled(run: RunRecord): boolean {
  return run.owner === null && run.call === null && run.open.length === 0;
}

/**
 * What is left of a run once its entries are deleted, or null if they may yet be needed. The anchors stay, so that
 * reading its state still finds the same branch.
 */
export function prunedRecord(run: RunRecord): RunRecord | null {
  if (!isSettled(run) || run.standing !== "finished") return null;
  return { ...NEW_RUN, token: run.token, anchors: run.anchors, isPruned: true };
}

/** Refuses any call on a run whose entries are gone. */
export function pruned(run: RunRecord): Refusal | null {
  return run.isPruned ? { refused: "pruned" } : null;
}

/** Refuses an owner that has been replaced. One whose lease lapsed with no taker may carry on. */
export function fenced(run: RunRecord, owner: string): Refusal | null {
  return run.owner === owner ? null : { refused: "lease-lost" };
}

export function renew(run: RunRecord, { owner, now, lease }: Claimant): RunRecord | Refusal {
  return fenced(run, owner) ?? { ...run, expires: now + lease };
}

/** Moves the anchors up to checkpoints that are known to be stored. */
export function anchor(run: RunRecord, anchors: Anchors): RunRecord {
  if (anchors[ROOT] === run.anchors[ROOT]) return { ...run, anchors };
  // What was kept for the old root checkpoint has served its purpose.
  return { ...run, anchors, copyOf: null, pauses: [], call: run.call && { ...run.call, payload: null } };
}

/**
 * How a call ended. "finished": it ran to the end or to a question, and all of it is stored. "invalid": validation
 * stopped it. "stopped": its caller did. "failed": anything else did.
 */
export type CallOutcome = "finished" | "invalid" | "stopped" | "failed";

/** Gives up the claim. A call that failed stays, for recovery to finish with the same answers. */
export function release(run: RunRecord, owner: string, outcome: CallOutcome, anchors: Anchors): RunRecord | Refusal {
  // An answer that only ever gave invalid state has had no consequence, so another may take its place.
  const answers = Object.values(run.call?.answers ?? {});
  const isUnused =
    !run.call?.acted && run.call?.from === (anchors[ROOT] ?? null) && answers.every(({ taker }) => !taker);
  const isVoid = outcome === "invalid" && isUnused;
  const left = run.call && outcome === "stopped" ? { ...run.call, isStopped: true } : run.call;
  const call = outcome === "finished" || isVoid ? null : left;
  return fenced(run, owner) ?? { ...anchor(run, anchors), owner: null, expires: 0, call };
}

/** Notes which task took an answer, so that recovery does not hand it to that task's next question as well. */
export function noteTaker(run: RunRecord, owner: string, question: string, taker: Taker): RunRecord | Refusal {
  const { call } = run;
  if (!call?.answers[question]) return fenced(run, owner) ?? run;
  const answers = { ...call.answers, [question]: { ...call.answers[question], taker } };
  return fenced(run, owner) ?? { ...run, call: { ...call, answers } };
}
