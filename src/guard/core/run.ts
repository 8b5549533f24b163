// The core makes every decision of the guard, as pure functions of a run's stored record and the store's clock. It
// does no I/O, so models/guard can import it and rmc can check it. This file has the record and its lease.

/** Everything that the guard stores about one run, but for the results of its effects. Times are in milliseconds. */
export interface Run {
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
  /** The input that began the present turn, and the head that it was sent to. */
  readonly input: { readonly digest: string; readonly from: string | null } | null;
  /** The call that was admitted and has not finished. Recovery finishes it. */
  readonly call: Call | null;
  /** The root checkpoint at which an effect last began. */
  readonly actedAt: string | null;
  /** The first question that was answered at the root checkpoint where one last was. */
  readonly firstAnswered: { readonly at: string | null; readonly question: string } | null;
  /** Effects whose intent is recorded and whose outcome is not. */
  readonly open: readonly Intent[];
  /** Where the last call left it: with nothing more to run, or waiting for a caller. Null if that is not known. */
  readonly standing: "waiting" | "finished" | null;
  /** Whether its entries were deleted, so that nothing tells a repeat from a new request. */
  readonly isPruned: boolean;
}

export type Anchors = Readonly<Record<string, string>>;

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
}

export interface Answer {
  /** Encoded. */
  readonly value: string;
  /** The task that took it and did not finish, and how many answers that task had before. */
  readonly taker?: { readonly task: string; readonly index: number };
}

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

/** A would-be owner, at one reading of the store's clock. */
export interface Claimant {
  readonly owner: string;
  readonly now: number;
  readonly lease: number;
}

export type RefusalCode =
  | "busy"
  | "lease-lost"
  | "already-answered"
  | "not-waiting"
  | "ambiguous-answer"
  | "duplicate"
  | "fork-name-taken"
  | "needs-fork"
  | "unfinished"
  | "in-doubt"
  | "out-of-order"
  | "pruned"
  | "missing-checkpoint";

export interface Refusal {
  readonly refused: RefusalCode;
  /** With "busy": how long the lease has left. */
  readonly retryAfter?: number;
  /** With "in-doubt". */
  readonly intent?: Intent;
}

export const ROOT = "";

export const NEW_RUN: Run = {
  token: 0,
  owner: null,
  expires: 0,
  anchors: {},
  copyOf: null,
  input: null,
  call: null,
  actedAt: null,
  firstAnswered: null,
  open: [],
  standing: null,
  isPruned: false,
};

export function isRefusal(decision: object): decision is Refusal {
  return "refused" in decision;
}

/** Whether someone holds a lease that has not ended. */
export function isHeld(run: Run, now: number): boolean {
  return run.owner !== null && now < run.expires;
}

/** Refuses anyone while a lease lasts. */
export function busy(run: Run, now: number): Refusal | null {
  return isHeld(run, now) ? { refused: "busy", retryAfter: run.expires - now } : null;
}

/** Refuses an owner that has been replaced. One whose lease lapsed with no taker may carry on. */
export function fenced(run: Run, owner: string): Refusal | null {
  return run.owner === owner ? null : { refused: "lease-lost" };
}

export function renew(run: Run, { owner, now, lease }: Claimant): Run | Refusal {
  return fenced(run, owner) ?? { ...run, expires: now + lease };
}

/** Moves the anchors up to checkpoints that are known to be stored. */
export function anchor(run: Run, anchors: Anchors): Run {
  return { ...run, anchors, copyOf: anchors[ROOT] === run.anchors[ROOT] ? run.copyOf : null };
}

/**
 * How a call ended. "finished": it ran to the end or to a question, and all of it is stored. "invalid": validation
 * stopped it. "failed": anything else did.
 */
export type Outcome = "finished" | "invalid" | "failed";

/** Gives up the claim. A call that failed stays, for recovery to finish with the same answers. */
export function release(run: Run, owner: string, outcome: Outcome, anchors: Anchors): Run | Refusal {
  // An answer that only ever gave invalid state has had no consequence, so another may take its place.
  const answers = Object.values(run.call?.answers ?? {});
  const isVoid = outcome === "invalid" && !run.call?.acted && answers.every((answer) => !answer.taker);
  const call = outcome === "finished" || isVoid ? null : run.call;
  return fenced(run, owner) ?? { ...anchor(run, anchors), owner: null, expires: 0, call };
}

/** Notes which task took an answer, so that recovery does not hand it to that task's next question as well. */
export function noteTaker(run: Run, owner: string, question: string, taker: Answer["taker"]): Run | Refusal {
  const { call } = run;
  if (!call?.answers[question]) return fenced(run, owner) ?? run;
  const answers = { ...call.answers, [question]: { ...call.answers[question], taker } };
  return fenced(run, owner) ?? { ...run, call: { ...call, answers } };
}
