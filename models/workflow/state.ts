// The optional fields of a state, but for `starts`, are there exactly when the plan `isRouted`.
import { type DeepReadonly, type Model, model, t } from "../../src/model/index.ts";
import { FOREVER } from "./duration.ts";
import type { Outcome } from "./flow.ts";
import type { WorkflowPlan } from "./plan.ts";
import type { Ending } from "./visits.ts";
import { canRunTwice, startsOf } from "./workflow.ts";

/** What a worker does next. It is `idle` until a message or a recovery wakes it, and `down` after a crash. */
const PHASES = ["idle", "read", "claim", "hold", "intend", "fire", "park", "record", "checkpoint", "down"] as const;
export type WorkerPhase = (typeof PHASES)[number];

const CLAIM_STATES = ["free", "owned", "abandoned", "expired"] as const;
const MISHEARD = ["rejected", "unanswered", "missed"] as const;

/** How the last recorded step of a branch ended, unless with plain success. `past`: how no longer matters. */
export type Exit = Exclude<Outcome, "ok"> | "past" | null;

/** A worker's memory. A crash wipes it. */
export interface Worker {
  next: WorkerPhase;
  step: string | null;
  /** It read `step` without an answer, so it will park. */
  waits: boolean;
  /** The step whose answer it has taken and not yet saved. */
  answer: string | null;
  /** For each branch, how far its own unsaved records reach; 0 if it has none. */
  ahead: number[];
  /** For each branch, how the last of those records ends it. */
  exits?: Exit[];
  /** What it will record of `step`, once that is known to be other than plain success. */
  outcome?: Exit;
  /** The retries of `step` that it has made. */
  retries?: number;
}

/** Each count is of steps from the start of the branch. */
export interface Branch {
  /** Steps whose records are in the store. */
  saved: number;
  /** Steps up to the last whose effect has reached the world. */
  fired: number;
  /** Steps up to the last whose intent is in the store. */
  intended: number;
  /** The step that is left to an operator. */
  held: string | null;
  /** The claim on the first unsaved step. It is `abandoned` when its owner has crashed. */
  claim: (typeof CLAIM_STATES)[number];
  owner: number | null;
  exit?: Exit;
}

export interface Approval {
  /** The store says that the step has reached its wait. */
  parked: boolean;
  /** A question is open. */
  asked: boolean;
  /** The approver has answered, whatever became of the answer. */
  granted: boolean;
  /** The store has an answer. */
  stored: boolean;
  /** Times that the answer may still arrive. */
  copies: number;
  /** Why the store has no yes: a no, a timeout, or an answer that came before anything listened. */
  refusal?: (typeof MISHEARD)[number] | null;
}

export interface WorkflowState {
  /** By number, from 1. */
  workers: Record<number, Worker>;
  branches: Branch[];
  approvals: Record<string, Approval>;
  /** The keys that have aged and may be sent again, by id. An age is the waits since first use, in the plan's ticks. */
  keys: { step: string; age: number }[];
  /** Times that the start has arrived. It is left out where the start arrives only once. */
  starts?: number;
  crashes: number;
  freezes: number;
  /** The step whose effect the last action repeated. The next action clears it, so no history builds up. */
  repeated: string | null;
  /** The step whose effect reached the world for the first time in the last action. */
  landed?: string | null;
  /** The step of an attempt that timed out and is still on its way. One at a time is enough to break any property. */
  late?: string | null;
  /** The effects that have landed and not been undone since, of those that can be. */
  standing?: Record<string, boolean>;
  /** The effects that a later visit would repeat, of those that a loop sends again, and the world's `rounds`. */
  sent?: Record<string, boolean>;
  ending?: Ending | null;
  cancelled?: boolean;
  /** For each undo, whether it has failed for good. */
  failedUndos?: Record<string, boolean>;
}

export type State = DeepReadonly<WorkflowState>;
export type WorkflowModel = Model<WorkflowState, string>;

export function freshWorker(plan: WorkflowPlan, next: WorkerPhase): Worker {
  const routed = plan.isRouted && { exits: plan.branches.map(() => null), outcome: null, retries: 0 };
  return { next, step: null, waits: false, answer: null, ahead: plan.branches.map(() => 0), ...routed };
}

export function freshBranch({ isRouted }: WorkflowPlan): Branch {
  return { saved: 0, fired: 0, intended: 0, held: null, claim: "free", owner: null, ...(isRouted && { exit: null }) };
}

export function freshApproval({ isRouted }: WorkflowPlan): Approval {
  return { parked: false, asked: false, granted: false, stored: false, copies: 0, ...(isRouted && { refusal: null }) };
}

function sentFlags({ resent, rounds }: WorkflowPlan["world"]): string[] {
  return [...resent, ...rounds.map(({ id }) => id)];
}

/** The fields that belong to one run of a routed workflow. */
export function freshRun({ isRouted, world }: WorkflowPlan): Partial<WorkflowState> {
  const unset = (effects: readonly string[]) => Object.fromEntries(effects.map((effect) => [effect, false]));
  const ofWorld = { landed: null, late: null, standing: unset(world.undoable), sent: unset(sentFlags(world)) };
  return isRouted ? { ...ofWorld, ending: null, cancelled: false, failedUndos: unset(world.undos) } : {};
}

/** The schema and the initial state, in which worker 1 is about to start the run. */
export function emptyModel(plan: WorkflowPlan): WorkflowModel {
  const { runtime, branches, workers, isRouted, world } = plan;
  const id = t.enum(...plan.steps.map((planned) => planned.id));
  const step = t.optional(id);
  const count = t.int(0, Math.max(...branches.map((chain) => chain.length)));
  const outcomes = plan.steps.flatMap(({ endings }) => Object.keys(endings)).filter((outcome) => outcome !== "ok");
  const exit = t.optional(t.enum("past", ...new Set(outcomes)));
  const retries = t.int(0, Math.max(...plan.steps.map(({ retry = 0 }) => (retry === FOREVER ? 0 : retry))));
  const worker = t.struct({
    next: t.enum(...PHASES),
    step,
    waits: t.bool,
    answer: step,
    ahead: t.array(count, branches.length),
    ...(isRouted && { exits: t.array(exit, branches.length), outcome: exit, retries }),
  });
  const branch = t.struct({
    saved: count,
    fired: count,
    intended: count,
    held: step,
    claim: t.enum(...CLAIM_STATES),
    owner: t.optional(t.int(1, runtime.workers)),
    ...(isRouted && { exit }),
  });
  const approval = t.struct({
    parked: t.bool,
    asked: t.bool,
    granted: t.bool,
    stored: t.bool,
    copies: t.int(0, runtime.deliveries - (isRouted ? 0 : 1)),
    ...(isRouted && { refusal: t.optional(t.enum(...MISHEARD)) }),
  });
  const flags = (effects: readonly string[]) => t.struct(Object.fromEntries(effects.map((effect) => [effect, t.bool])));
  const key = t.struct({ step: id, age: t.int(0, Math.max(0, ...plan.keyed.map((keyed) => plan.lapseOf(keyed)))) });
  const starts = startsOf(plan.workflow);
  return model({
    state: {
      workers: t.record(workers, worker),
      branches: t.array(branch, branches.length),
      approvals: t.struct(Object.fromEntries(plan.approvals.map(({ id }) => [id, approval]))),
      keys: t.list(key, mostAgedKeys(plan)),
      ...(starts > 1 && { starts: t.int(1, starts) }),
      crashes: t.int(0, runtime.crashes),
      freezes: t.int(0, runtime.freezes),
      repeated: step,
      ...(isRouted && {
        landed: step,
        late: step,
        standing: flags(world.undoable),
        sent: flags(sentFlags(world)),
        ending: t.optional(t.enum("unfinished", "stopped")),
        cancelled: t.bool,
        failedUndos: flags(world.undos),
      }),
    },
    init: {
      workers: Object.fromEntries(workers.map((w) => [w, freshWorker(plan, w === 1 ? "read" : "idle")])),
      branches: branches.map(() => freshBranch(plan)),
      approvals: Object.fromEntries(plan.approvals.map(({ id }) => [id, freshApproval(plan)])),
      keys: [],
      ...(starts > 1 && { starts: 1 }),
      crashes: 0,
      freezes: 0,
      repeated: null,
      ...freshRun(plan),
    },
  }) as WorkflowModel;
}

/** Unless records pile up unsaved or are forgotten, a key is in play only at the head of a branch in a worker, or late. */
function mostAgedKeys(plan: WorkflowPlan): number {
  const { runtime, keyed, branches } = plan;
  if (runtime.durability === "exit" || runtime.recovery === "replay" || canRunTwice(plan.workflow)) return keyed.length;
  const atHeads = branches.length * (runtime.durability === "async" ? 2 : 1);
  return Math.min(keyed.length, atHeads + runtime.workers + Number(plan.isRouted));
}
