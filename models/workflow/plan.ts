import { FOREVER, lengthOf } from "./duration.ts";
import { inOrderOfNeed } from "./order.ts";
import {
  type Behaviour,
  canRunTwice,
  hasLapsingKey,
  hasLeases,
  type WorkflowRuntime,
  type WorkflowStep,
} from "./workflow.ts";

/** A step, with its place in the plan. */
export interface PlannedStep extends WorkflowStep {
  readonly branch: number;
  /** How many steps come before it in its branch. */
  readonly position: number;
}

/** The most ticks that a key's age counts. */
const MOST_TICKS = 2 ** 30;

/**
 * A workflow cut into branches: chains in which each step needs the one before. Progress along a chain is one number,
 * so a state grows with the branches, not with the steps.
 */
export class WorkflowPlan {
  readonly runtime: WorkflowRuntime;
  /** Each after the steps that it needs. */
  readonly steps: readonly PlannedStep[];
  readonly branches: readonly (readonly PlannedStep[])[];
  readonly approvals: readonly PlannedStep[];
  /** The steps whose keys can lapse. */
  readonly keyed: readonly PlannedStep[];
  /** The workers' numbers, from 1. */
  readonly workers: readonly number[];
  private readonly byId = new Map<string, PlannedStep>();
  private readonly lengths = new Map<string, number>();
  /** Milliseconds in the unit of a key's age. It divides every wait, unless that would overflow the count. */
  private readonly tick: number;

  constructor(workflow: Behaviour) {
    const { steps, runtime } = workflow;
    const branches: PlannedStep[][] = [];
    for (const step of inOrderOfNeed(steps)) {
      const continued = branches.findIndex((chain) => step.needs.includes(chain[chain.length - 1].id));
      const branch = continued >= 0 ? continued : branches.push([]) - 1;
      const planned = { ...step, branch, position: branches[branch].length };
      branches[branch].push(planned);
      this.byId.set(step.id, planned);
    }
    this.runtime = runtime;
    this.branches = branches;
    this.steps = [...this.byId.values()];
    this.approvals = this.steps.filter((step) => step.approval);
    this.keyed = this.steps.filter((step) => hasLapsingKey(step) && !outlivesEveryWait(step, workflow));
    this.workers = Array.from({ length: runtime.workers }, (_, index) => index + 1);

    const waits = [runtime.maxOutage, ...steps.flatMap(({ approval }) => (approval ? [approval.maxWait] : []))];
    const lives = steps.filter(hasLapsingKey).map((step) => step.keyTtl);
    for (const duration of [...waits, ...lives, FOREVER]) this.lengths.set(duration, lengthOf(duration));
    const divisor = waits
      .map((wait) => lengthOf(wait))
      .filter(Number.isFinite)
      .reduce(gcd, 0);
    this.tick = Math.max(divisor, 1, ...lives.map((life) => Math.ceil(lengthOf(life) / MOST_TICKS)));
  }

  step(id: string | null): PlannedStep {
    return this.byId.get(id as string) as PlannedStep;
  }

  /** A wait in ticks, rounded up. */
  ticksIn(wait: string): number {
    return Math.ceil((this.lengths.get(wait) as number) / this.tick);
  }

  /** The first age, in ticks, at which a step's key has lapsed. */
  lapseOf(step: PlannedStep): number {
    return Math.floor((this.lengths.get(step.keyTtl) as number) / this.tick) + 1;
  }
}

/**
 * Whether a key is sure to outlive the waits since its first use, so that no state need hold its age. When answers
 * are saved and a crashed step is taken up again at once, those waits are only the outages.
 */
function outlivesEveryWait(step: WorkflowStep, workflow: Behaviour): boolean {
  const { runtime } = workflow;
  const { durability, recovery, claim, crashes, freezes, workers, maxOutage } = runtime;
  const isTakenUp = durability === "sync" && recovery === "continue" && (claim === "none" || hasLeases(runtime));
  if (!isTakenUp || canRunTwice(workflow) || step.fires === "before-approval" || runtime.inDoubt === "hold")
    return false;
  const outages = crashes + (workers > 1 ? freezes : 0);
  return outages === 0 || outages * lengthOf(maxOutage) <= lengthOf(step.keyTtl);
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}
