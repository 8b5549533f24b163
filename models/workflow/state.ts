import { type DeepReadonly, type Model, model, t } from "../../src/model/index.ts";
import type { WorkflowPlan } from "./plan.ts";
import { canRunTwice, startsOf } from "./workflow.ts";

/** What a worker does next. It is `idle` until a message or a recovery wakes it, and `down` after a crash. */
const PHASES = ["idle", "read", "claim", "hold", "intend", "fire", "park", "record", "checkpoint", "down"] as const;
export type WorkerPhase = (typeof PHASES)[number];

const CLAIM_STATES = ["free", "owned", "abandoned", "expired"] as const;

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
}

export type State = DeepReadonly<WorkflowState>;
export type WorkflowModel = Model<WorkflowState, string>;

export function freshWorker(plan: WorkflowPlan, next: WorkerPhase): Worker {
  return { next, step: null, waits: false, answer: null, ahead: plan.branches.map(() => 0) };
}

export function freshBranch(): Branch {
  return { saved: 0, fired: 0, intended: 0, held: null, claim: "free", owner: null };
}

export function freshApproval(): Approval {
  return { parked: false, asked: false, granted: false, stored: false, copies: 0 };
}

/** The schema and the initial state, in which worker 1 is about to start the run. */
export function emptyModel(plan: WorkflowPlan): WorkflowModel {
  const { runtime, branches, workers } = plan;
  const id = t.enum(...plan.steps.map((planned) => planned.id));
  const step = t.optional(id);
  const count = t.int(0, Math.max(...branches.map((chain) => chain.length)));
  const worker = t.struct({
    next: t.enum(...PHASES),
    step,
    waits: t.bool,
    answer: step,
    ahead: t.array(count, branches.length),
  });
  const branch = t.struct({
    saved: count,
    fired: count,
    intended: count,
    held: step,
    claim: t.enum(...CLAIM_STATES),
    owner: t.optional(t.int(1, runtime.workers)),
  });
  const copies = t.int(0, runtime.deliveries - 1);
  const approval = t.struct({ parked: t.bool, asked: t.bool, granted: t.bool, stored: t.bool, copies });
  const key = t.struct({ step: id, age: t.int(0, Math.max(0, ...plan.keyed.map((keyed) => plan.lapseOf(keyed)))) });
  const starts = startsOf(plan);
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
    },
    init: {
      workers: Object.fromEntries(workers.map((w) => [w, freshWorker(plan, w === 1 ? "read" : "idle")])),
      branches: branches.map(freshBranch),
      approvals: Object.fromEntries(plan.approvals.map(({ id }) => [id, freshApproval()])),
      keys: [],
      ...(starts > 1 && { starts: 1 }),
      crashes: 0,
      freezes: 0,
      repeated: null,
    },
  }) as WorkflowModel;
}

/** Unless records pile up unsaved or are forgotten, a key is in play only at the head of a branch or in a worker. */
function mostAgedKeys(plan: WorkflowPlan): number {
  const { runtime, keyed, branches } = plan;
  if (runtime.durability === "exit" || runtime.recovery === "replay" || canRunTwice(plan)) return keyed.length;
  return Math.min(keyed.length, branches.length * (runtime.durability === "async" ? 2 : 1) + runtime.workers);
}
