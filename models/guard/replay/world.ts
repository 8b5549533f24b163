// One step that is run again and again, by code that may plan otherwise each time.
//
// A pass asks whether to pay an amount. Then it pays by card or by bank, or not at all, and sends a mail side by side
// with that. It catches whatever the question or the payment throws: it goes on, or tries the other way to pay. A pass
// that has timed out runs on beside its retry.
import { type Doubt, NEW_RUN, ROOT, type RunRecord } from "../../../src/guard/core/run.ts";

export const FAULTS = {
  "ignores-record": "A replay may begin a new effect before it has come to the recorded ones",
  "ignores-input": "A recorded result is given to an effect with another input",
  "ends-short": "A replay may end without a recorded effect",
  "ignores-question": "An answer is given to a question that differs from the one shown",
  "acts-unanswered": "An effect may begin after a question that has no answer",
  "acts-beside-doubt": "An effect may begin after another has been left in doubt",
  "acts-after-end": "An attempt that has timed out may still begin an effect",
  "order-matters": "A new effect does not wait for recorded ones that run beside it",
} as const;

export type Faults = Readonly<Record<keyof typeof FAULTS, boolean>>;

export type Name = "card" | "bank" | "mail";

/** The question shows the amount, and the payment's input is the payee. */
export interface TaskScript {
  method: "card" | "bank" | null;
  payee: string;
  amount: number;
}

const USUAL: TaskScript = { method: "card", payee: "ann", amount: 10 };

export const PLANS = {
  "as usual": USUAL,
  "to use the bank": { ...USUAL, method: "bank" },
  "to pay another": { ...USUAL, payee: "bob" },
  "to pay more": { ...USUAL, amount: 9000 },
  "not to pay": { ...USUAL, method: null },
} satisfies Record<string, TaskScript>;

export interface WorldAttempt {
  plan: TaskScript;
  isAsking: boolean;
  /** The effects that it has yet to call, in any order. */
  todo: readonly Name[];
  /** Those that were recorded when it started, and that it has not come to. */
  unmet: readonly Name[];
  /** The effect whose intent it has stored, and whether that has gone out. */
  flight: { name: Name; isSent: boolean } | null;
  doubt: Doubt | null;
}

export interface World {
  scene: "replay";
  /** The guard's store. An effect's key is its name. */
  run: RunRecord;
  results: readonly Name[];
  inputs: Partial<Record<Name, string>>;
  /** The amount in the question that was shown, and whether it has its answer. */
  shown: number | null;
  isAnswered: boolean;
  live: WorldAttempt | null;
  /** One that has timed out. */
  late: WorldAttempt | null;
  /** A lost reply counts as a crash. */
  crashes: number;
  timeouts: number;
  /** Only the properties read these. */
  acts: readonly Name[];
  payments: readonly TaskScript[];
  /** The plan of the pass that ended the step. */
  output: TaskScript | null;
  /** Whether every pass has had the usual plan. */
  isSteady: boolean;
  wrong: "unapproved" | "false alarm" | null;
}

export const CLAIMANT = { owner: "caller", now: 0, lease: 1 };
export const ANCHORS = { [ROOT]: "step" };

export function initial({ crashes, freezes }: { crashes: number; freezes: number }): World {
  return {
    scene: "replay",
    run: { ...NEW_RUN, owner: CLAIMANT.owner, expires: CLAIMANT.lease, anchors: ANCHORS },
    results: [],
    inputs: {},
    shown: null,
    isAnswered: false,
    live: null,
    late: null,
    crashes,
    timeouts: freezes,
    acts: [],
    payments: [],
    output: null,
    isSteady: true,
    wrong: null,
  };
}

export const noRepeat = ({ acts, payments }: World): boolean =>
  payments.length <= 1 && new Set(acts).size === acts.length;

export const noSkip = ({ output, payments }: World): boolean =>
  output === null || payments[0]?.payee === (output.method === null ? undefined : output.payee);

export const isApproved = ({ wrong }: World): boolean => wrong !== "unapproved";

export const noFalseAlarm = ({ wrong }: World): boolean => wrong !== "false alarm";
