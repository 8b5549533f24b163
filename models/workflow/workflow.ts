// A workflow as the model takes it: a file's content with its defaults filled in. It is plain data.
import { type Duration, FOREVER } from "./duration.ts";

export const EFFECTS = ["none", "plain", "keyed", "transactional"] as const;
export const KEYS = ["stable", "per-attempt", "per-run"] as const;
export const FIRES = ["after-approval", "before-approval"] as const;
export const ERRORS = ["any", "before-effect", "none"] as const;
export const EARLY = ["lost", "kept"] as const;
export const TYPES = ["standard", "express"] as const;
const ANSWERS = ["bare", "by-id"] as const;
const RUNS = ["per-start", "by-id"] as const;
const DURABILITIES = ["sync", "async", "exit"] as const;
const RECOVERIES = ["continue", "replay", "none"] as const;
const CLAIMS = ["none", "write-path", "read-path"] as const;
const IN_DOUBT = ["retry", "hold"] as const;

/** Where a route may lead, besides to a step: its branch ends there, or the whole run fails. A step of that name wins. */
export const END = "end";
export const FAIL = "fail";

export interface StepApproval {
  readonly maxWait: Duration;
  readonly timeout?: Duration;
  readonly onTimeout?: string;
  readonly onReject?: string;
  readonly early?: (typeof EARLY)[number];
}

export interface WorkflowStep {
  readonly id: string;
  readonly needs: readonly string[];
  readonly effect: (typeof EFFECTS)[number];
  readonly key: (typeof KEYS)[number];
  readonly keyTtl: Duration;
  readonly approval: false | StepApproval;
  readonly fires: (typeof FIRES)[number];
  readonly unapproved?: boolean;
  readonly firstOf?: readonly string[];
  readonly next?: string;
  readonly oneOf?: readonly string[];
  readonly maxVisits?: number;
  readonly items?: number;
  readonly errors?: (typeof ERRORS)[number];
  readonly retry?: number | typeof FOREVER;
  readonly retryDelay?: Duration;
  readonly timeout?: Duration;
  readonly onError?: string;
  readonly onTimeout?: string;
  readonly undoes?: string | readonly string[];
  readonly tombstone?: boolean;
}

export interface WorkflowRuntime {
  readonly workers: number;
  readonly deliveries: number;
  readonly answers: (typeof ANSWERS)[number];
  /** Its default depends on the rest of the workflow, so read it with `startsOf`. */
  readonly starts?: number;
  readonly runs: (typeof RUNS)[number];
  readonly crashes: number;
  readonly freezes: number;
  readonly maxOutage: Duration;
  readonly durability: (typeof DURABILITIES)[number];
  readonly recovery: (typeof RECOVERIES)[number];
  readonly reenters: boolean;
  readonly claim: (typeof CLAIMS)[number];
  readonly lease: boolean;
  readonly inDoubt: (typeof IN_DOUBT)[number];
  /** Only a workflow with `from` has it. */
  readonly type?: (typeof TYPES)[number];
}

export interface Workflow {
  readonly name: string;
  /** A program wrote it, and no person has confirmed it, so it cannot pass. */
  readonly draft?: boolean;
  /** A definition in Amazon's States Language. It decides the order, and `steps` describes its tasks. */
  readonly from?: object;
  readonly steps: readonly WorkflowStep[];
  readonly onCancel?: string;
  readonly runtime: WorkflowRuntime;
}

export const DEFAULT_RUNTIME: WorkflowRuntime = {
  workers: 1,
  deliveries: 1,
  answers: "bare",
  runs: "per-start",
  crashes: 1,
  freezes: 1,
  maxOutage: FOREVER,
  durability: "sync",
  recovery: "continue",
  reenters: true,
  claim: "none",
  lease: false,
  inDoubt: "retry",
};

/** What each runtime setting means, and which values it takes. */
export const RUNTIME_FIELDS = {
  workers: { summary: "Processes that share the store.", min: 1, max: 8 },
  deliveries: { summary: "Times that one answer may arrive. With no approval, it counts the start.", min: 1, max: 8 },
  answers: { summary: "Whether an answer opens whichever question is waiting, or names its own.", choices: ANSWERS },
  starts: { summary: "Times that the message which starts the run may arrive.", min: 1, max: 8 },
  runs: { summary: "Whether each start begins a run of its own, or finds the run by its id.", choices: RUNS },
  crashes: { summary: "Crashes in one run, each between any two actions of a worker.", min: 0, max: 8 },
  freezes: { summary: "Times in one run that a worker stalls while another can overtake it.", min: 0, max: 8 },
  maxOutage: { summary: "The longest that a worker stays down or frozen." },
  durability: { summary: "When a record is saved: at once, a step later, or on exit.", choices: DURABILITIES },
  recovery: { summary: "After a crash: go on, start again from the first step, or do nothing.", choices: RECOVERIES },
  reenters: { summary: "Whether resuming runs the parked step from its top." },
  claim: { summary: "When a worker claims a step: never, while it already runs, or before it runs.", choices: CLAIMS },
  lease: { summary: "Whether a claim can expire, even while its owner is only frozen." },
  inDoubt: { summary: "An effect that may have fired is retried, or held for an operator.", choices: IN_DOUBT },
} as const;

/** Whether a step's effect happens outside the store, which leaves a window before its record. */
export function firesOutside(step: WorkflowStep): boolean {
  return step.effect === "plain" || step.effect === "keyed";
}

/** Whether the receiver knows a repeat for one, as long as it remembers the key. */
export function hasStableKey(step: WorkflowStep): boolean {
  return step.effect === "keyed" && step.key !== "per-attempt";
}

export function hasLapsingKey(step: WorkflowStep): boolean {
  return hasStableKey(step) && step.keyTtl !== FOREVER;
}

/** Whether an attempt can end in an error. A step that says nothing of errors never has one. */
export function canErr({ errors, retry, onError }: WorkflowStep): boolean {
  return errors ? errors !== "none" : retry !== undefined || onError !== undefined;
}

export function canFail(step: WorkflowStep): boolean {
  return canErr(step) || step.timeout !== undefined;
}

/** What a step says of its wait, if it has one. */
export function waitOf({ approval }: WorkflowStep): Partial<StepApproval> {
  return approval || {};
}

/** The steps that this one compensates. */
export function undoneBy({ undoes = [] }: WorkflowStep): readonly string[] {
  return typeof undoes === "string" ? [undoes] : undoes;
}

/** All that decides how a workflow behaves. */
export type Behaviour = Pick<Workflow, "steps" | "onCancel" | "runtime">;

export function hasApproval({ steps }: Behaviour): boolean {
  return steps.some((step) => step.approval);
}

/** With no approval, the start is the only message that `deliveries` can mean. */
export function startsOf(workflow: Behaviour): number {
  return workflow.runtime.starts ?? (hasApproval(workflow) ? 1 : workflow.runtime.deliveries);
}

export function canRunTwice(workflow: Behaviour): boolean {
  return startsOf(workflow) > 1 && workflow.runtime.runs === "per-start";
}

/** Whether a copy of one answer can meet another question. */
export function hasSpareAnswers({ steps, runtime }: Behaviour): boolean {
  const asking = steps.filter((step) => step.approval);
  const hasCopies = runtime.deliveries > 1 || asking.some((step) => waitOf(step).timeout);
  const asksAgain = asking.some((step) => (step.items ?? 1) > 1) || steps.some((step) => step.maxVisits);
  return hasCopies && (asking.length > 1 || (asking.length > 0 && asksAgain));
}

/** Whether a run can do anything but take every step once, with success. Only then does a state need room for more. */
export function isRouted({ steps, onCancel }: Behaviour): boolean {
  const routes = (step: WorkflowStep): unknown => {
    const { approval, firstOf, next, oneOf, items, undoes } = step;
    const waits = approval && (approval.timeout ?? approval.onReject ?? approval.early);
    return waits || canFail(step) || firstOf || next || oneOf || items || undoes;
  };
  return onCancel !== undefined || steps.some(routes);
}

/** A freeze matters only if another worker can act meanwhile. */
export function canFreeze({ workers, freezes }: WorkflowRuntime): boolean {
  return workers > 1 && freezes > 0;
}

/** Whether recovery can send a second worker after a run whose first is alive. */
export function canSeemDead(runtime: WorkflowRuntime): boolean {
  return canFreeze(runtime) && runtime.recovery !== "none";
}

export function hasLeases(runtime: WorkflowRuntime): boolean {
  return runtime.lease && runtime.claim !== "none";
}
