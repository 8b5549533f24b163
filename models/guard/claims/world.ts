// Callers that race, die and stall, around a saver whose writes land late, a receiver, a clock and an operator.
//
// The run waits at a question. With an answer it pays, commits, notifies, commits and is done. The receiver of "pay"
// acts on every request; that of "notify" acts once for a key, until it forgets the key.
import type { Link } from "../../../src/guard/core/order.ts";
import { type Intent, NEW_RUN, ROOT, type RunRecord } from "../../../src/guard/core/run.ts";

export const FAULTS = {
  "no-claim": "A caller is admitted while another's lease lasts",
  "recovery-ungated": "Answers need the claim, but recovery does not",
  "lease-never-ends": "A dead owner keeps its claim",
  "no-fence": "An owner that was replaced may still act",
  "forgets-answer": "A takeover forgets which answer was claimed",
  "no-replay": "A recorded result is not looked for",
  "retries-in-doubt": "An effect whose outcome is unknown is tried again",
  "trusts-old-key": "An idempotent effect is tried again after its key has lapsed",
  "commits-in-doubt": "A step that catches the in-doubt error may finish",
  "no-anchor": "Recovery starts from the checkpoint that was stored last",
  "forgets-fork": "A fork's retry is taken for a new fork",
  "fork-not-anchored": "Recovery goes back to the branch that a fork left",
} as const;

export type Faults = Readonly<Record<keyof typeof FAULTS, boolean>>;

export interface WorldParams {
  callers: number;
  /** How many times a caller may die. */
  crashes: number;
  /** How many times a live caller may stall for a whole lease. */
  freezes: number;
  fork: boolean;
}

/** A checkpoint. Its step is the effect that runs there. */
export interface WorldCheckpoint extends Link {
  step: "pay" | "notify" | "done";
  branch: string;
  answer: string | null;
}

/** What a caller that holds, or held, a claim does next. */
export type Phase = "copy" | "begin" | "fire" | "record" | "commit" | "store" | "release";

export interface Caller {
  phase: Phase;
  at: WorldCheckpoint;
  /** In "store": the checkpoint that is on its way to the saver, and can no longer be called back. */
  sending: WorldCheckpoint | null;
  /** The effect that it is about to fire, or that it found in doubt. */
  intent: Intent | null;
}

export interface World {
  scene: "claims";
  /** The guard's store. Time stands at 0: when a lease's worth passes, each deadline moves back by 1. */
  run: RunRecord;
  results: readonly string[];
  forkReceipt: string | null;
  /** The saver, in the order that checkpoints landed. A late one counts as the newest, which is the worst case. */
  log: readonly WorldCheckpoint[];
  callers: Record<string, Caller | null>;
  /** The receiver: what it did, and for how many more leases it remembers each key. */
  acts: readonly { effect: string; branch: string; key: string; answer: string | null }[];
  remembers: Record<string, number>;
  crashes: number;
  freezes: number;
  /** Only the properties read these. */
  firstAnswer: string | null;
  forks: number;
  trespassed: boolean;
}

export const LEASE = 1;
export const KEY_LIFE = 2;

export const QUESTION: WorldCheckpoint = { id: "q", parent: null, step: "pay", branch: "main", answer: null };

export const namesOf = ({ callers }: WorldParams): string[] => ["a", "b", "c"].slice(0, callers);

export function initial(params: WorldParams): World {
  return {
    scene: "claims",
    run: { ...NEW_RUN, asked: [], anchors: { [ROOT]: QUESTION.id } },
    results: [],
    forkReceipt: null,
    log: [QUESTION],
    callers: Object.fromEntries(namesOf(params).map((name) => [name, null])),
    acts: [],
    remembers: {},
    crashes: params.crashes,
    freezes: params.freezes,
    firstAnswer: null,
    forks: 0,
    trespassed: false,
  };
}

const countOf = ({ acts }: World, effect: string, branch: string): number =>
  acts.filter((act) => act.effect === effect && act.branch === branch).length;

export const noRepeat = (world: World): boolean =>
  world.acts.every(({ effect, branch }) => countOf(world, effect, branch) === 1);

export const noSkip = (world: World): boolean =>
  world.log.every(
    ({ step, branch }) => step === "pay" || countOf(world, step === "done" ? "notify" : "pay", branch) > 0,
  );

export const oneAnswer = ({ acts, log, firstAnswer }: World): boolean =>
  [...acts, ...log].every(
    ({ branch, answer }) => answer === null || answer === (branch === "main" ? firstAnswer : "B"),
  );

export const oneFork = ({ forks }: World): boolean => forks <= 1;

export const oneOwner = ({ trespassed }: World): boolean => !trespassed;

/** An answer or a fork has been admitted. */
export const isAnswered = ({ firstAnswer, forks }: World): boolean => firstAnswer !== null || forks > 0;

/** The branch that was begun last has reached its end, and no call or effect is left open. */
export const isFinished = ({ run, log, forks }: World): boolean =>
  run.call === null &&
  run.open.length === 0 &&
  log.some(({ step, branch }) => step === "done" && branch === (forks > 0 ? `fork${forks}` : "main"));
