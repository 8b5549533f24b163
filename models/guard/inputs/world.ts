// One thread, to which any message, answer or word to go on may be delivered again at any later time.
//
// A message starts a turn. The turn asks a question, pays once it has the answer, stands at a breakpoint, and ships
// once it is told to pass. Each message is paid for, but all are about one order, which ships `once`. Calls come one
// at a time and effects take no time: the scene of claims has the races and the doubts.
import { NEW_RUN, type RunRecord } from "../../../src/guard/core/run.ts";

export const FAULTS = {
  "forgets-input": "Only the present turn's input is known for a duplicate",
  "forgets-fired": "A turn does not note that it has fired an effect",
  "ignores-input-id": "An input is known by its content, though it has an id",
  "spends-unapplied": "An input counts as carried out, though it never reached the checkpoints",
  "once-per-step": "A business key is known only within its step",
  "guesses-question": "A bare answer goes to whichever question is open",
  "recovery-passes": "A recovery passes a breakpoint",
  "input-drops-answer": "A new input may leave a claimed answer behind",
  "input-drops-pass": "A new input may leave behind the word to pass a breakpoint",
  "pass-joins-input": "The word to pass a breakpoint joins a dead call that starts another turn",
  "edit-drops-answer": "An edit may leave a claimed answer behind",
  "prunes-unfinished": "A run that is not finished is pruned",
  "prune-frees-id": "A pruned run is taken for a new one",
} as const;

export type Faults = Readonly<Record<keyof typeof FAULTS, boolean>>;

/** The last two say the same, and only their ids tell them apart. */
export const MESSAGES = {
  note: { digest: "pay 5", id: null },
  m1: { digest: "pay 10", id: "m1" },
  m2: { digest: "pay 10", id: "m2" },
} as const;

export type WorldMessage = keyof typeof MESSAGES;

/** A checkpoint. Its id also names its question, or its pause. */
export interface WorldHead {
  id: string;
  step: "pay" | "ship" | "done";
  message: WorldMessage;
}

export interface World {
  scene: "inputs";
  /** The guard's store. */
  run: RunRecord;
  spent: readonly string[];
  results: readonly string[];
  /** The saver: its last checkpoint, and how many turns and edits it has had. */
  head: WorldHead | null;
  turns: number;
  /** What the caller that holds the claim does next. */
  phase: "apply" | "act" | "commit" | "release" | null;
  /** The question and the pause that were left last, for which late copies may be on their way. */
  stale: { pay: string | null; ship: string | null };
  crashes: number;
  /** Only the properties read these. */
  acts: readonly string[];
  applied: readonly WorldMessage[];
  /** Whether a caller who meant this very checkpoint has been admitted, with an answer or the word to pass. */
  isMeant: boolean;
  /** The question or pause whose approval was admitted and is not yet carried out. */
  owed: string | null;
  wrong: "unapproved" | "false alarm" | null;
}

/** Turns and edits, together. */
export const MOST_TURNS = 3;

export function initial(crashes: number): World {
  return {
    scene: "inputs",
    run: { ...NEW_RUN, asked: [] },
    spent: [],
    results: [],
    head: null,
    turns: 0,
    phase: null,
    stale: { pay: null, ship: null },
    crashes,
    acts: [],
    applied: [],
    isMeant: false,
    owed: null,
    wrong: null,
  };
}

export const noRepeat = ({ acts }: World): boolean => new Set(acts).size === acts.length;

export const isApproved = ({ wrong }: World): boolean => wrong !== "unapproved";

export const noDrop = ({ owed, run }: World): boolean =>
  owed === null || run.call?.answers[owed] !== undefined || run.call?.passes?.includes(owed) === true;

export const noFalseAlarm = ({ wrong }: World): boolean => wrong !== "false alarm";
