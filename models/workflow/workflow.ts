// A workflow as the model takes it: a file's content with every default filled in. It is plain data.
import { toMilliseconds } from "../../src/units.ts";

export const EFFECTS = ["none", "plain", "keyed", "transactional"] as const;
export const FIRES = ["after-approval", "before-approval"] as const;
export const DURABILITIES = ["sync", "async", "exit"] as const;
export const RECOVERIES = ["continue", "replay", "none"] as const;
export const CLAIMS = ["none", "write-path", "read-path"] as const;
export const IN_DOUBT = ["retry", "hold"] as const;

/** A length of time with its unit, such as "24h", or "forever". */
export type Duration = string;
export const FOREVER = "forever";

export interface WorkflowStep {
  readonly id: string;
  readonly needs: readonly string[];
  readonly effect: (typeof EFFECTS)[number];
  readonly keyTtl: Duration;
  readonly approval: false | { readonly maxWait: Duration };
  readonly fires: (typeof FIRES)[number];
}

export interface WorkflowRuntime {
  readonly workers: number;
  readonly deliveries: number;
  readonly crashes: number;
  readonly freezes: number;
  readonly maxOutage: Duration;
  readonly durability: (typeof DURABILITIES)[number];
  readonly recovery: (typeof RECOVERIES)[number];
  readonly reenters: boolean;
  readonly claim: (typeof CLAIMS)[number];
  readonly lease: boolean;
  readonly inDoubt: (typeof IN_DOUBT)[number];
}

export interface Workflow {
  readonly name: string;
  readonly steps: readonly WorkflowStep[];
  readonly runtime: WorkflowRuntime;
}

export const DEFAULT_RUNTIME: WorkflowRuntime = {
  workers: 1,
  deliveries: 1,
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
  deliveries: { summary: "Times that one answer may arrive.", min: 1, max: 8 },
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

/** Milliseconds in a duration. `what` names the setting in the error. */
export function lengthOf(duration: Duration, what = "This"): number {
  return duration === FOREVER ? Number.POSITIVE_INFINITY : Math.round(toMilliseconds(duration, what));
}

const UNITS = [
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
  ["ms", 1],
] as const;
const DAY = 86_400_000;

/** The one spelling of a length of time. One day stays "24h", as people say it. */
export function durationOf(milliseconds: number): Duration {
  if (milliseconds === Number.POSITIVE_INFINITY) return FOREVER;
  if (milliseconds > DAY && milliseconds % DAY === 0) return `${milliseconds / DAY}d`;
  const [unit, size] = UNITS.find(([, size]) => milliseconds % size === 0) ?? UNITS[3];
  return `${milliseconds / size}${unit}`;
}

/** Whether a step has an effect that only its own answer may open. */
export function isGated(step: WorkflowStep): boolean {
  return step.effect !== "none" && step.approval !== false && step.fires === "after-approval";
}

/** Whether a step's effect happens outside the store, which leaves a window before its record. */
export function firesOutside(step: WorkflowStep): boolean {
  return step.effect === "plain" || step.effect === "keyed";
}

export function hasLapsingKey(step: WorkflowStep): boolean {
  return step.effect === "keyed" && step.keyTtl !== FOREVER;
}

/** A freeze is left out where it can change nothing: it matters to a rival worker, through a lease or a key's age. */
export function canFreeze({ steps, runtime }: Omit<Workflow, "name">): boolean {
  return runtime.workers > 1 && runtime.freezes > 0 && (hasLeases(runtime) || steps.some(hasLapsingKey));
}

export function hasLeases(runtime: WorkflowRuntime): boolean {
  return runtime.lease && runtime.claim !== "none";
}
