import { FOREVER, lengthOf } from "./duration.ts";
import { Flow } from "./flow.ts";
import { type Gate, gatesIn } from "./gates.ts";
import { inOrderOfNeed } from "./order.ts";
import { type StepVisit, unroll } from "./visits.ts";
import {
  type Behaviour,
  canFail,
  canRunTwice,
  hasLapsingKey,
  hasLeases,
  isRouted,
  type WorkflowRuntime,
  type WorkflowStep,
} from "./workflow.ts";
import { OutsideWorld } from "./world.ts";

/** A visit of a step, with its place in the plan. */
export interface PlannedStep extends StepVisit {
  readonly branch: number;
  /** How many steps come before it in its branch. */
  readonly position: number;
}

/** The most ticks that a key's age counts. */
const MOST_TICKS = 2 ** 30;

/**
 * A workflow cut into branches: chains in which each step follows the success of the one before. Progress along a
 * chain is one number, so a state grows with the branches, not with the steps.
 */
export class WorkflowPlan {
  readonly workflow: Behaviour;
  readonly runtime: WorkflowRuntime;
  readonly isRouted: boolean;
  readonly flow: Flow;
  readonly world: OutsideWorld;
  /** Each after the steps that it needs. */
  readonly steps: readonly PlannedStep[];
  readonly branches: readonly (readonly PlannedStep[])[];
  readonly approvals: readonly PlannedStep[];
  /** The steps whose keys can lapse. */
  readonly keyed: readonly PlannedStep[];
  /** The workers' numbers, from 1. */
  readonly workers: readonly number[];
  private readonly byId = new Map<string, PlannedStep>();
  private readonly followers = new Map<string, PlannedStep[]>();
  private readonly gates: ReadonlyMap<string, readonly Gate[]>;
  /** The steps that still run after a cancel. */
  private readonly afterCancel: ReadonlySet<string>;
  private readonly lengths = new Map<string, number>();
  /** Milliseconds in the unit of a key's age. It divides every wait, unless that would overflow the count. */
  private readonly tick: number;

  constructor(workflow: Behaviour) {
    const { steps, onCancel, runtime } = workflow;
    this.workflow = workflow;
    this.runtime = runtime;
    this.isRouted = isRouted(workflow);
    this.flow = new Flow(workflow);
    this.branches = this.chained(inOrderOfNeed(unroll(this.flow, steps, onCancel)));
    this.steps = [...this.byId.values()];
    this.approvals = this.steps.filter((step) => step.approval);
    this.keyed = this.steps.filter((step) => hasLapsingKey(step) && !outlivesEveryWait(step, workflow));
    this.workers = Array.from({ length: runtime.workers }, (_, index) => index + 1);
    this.gates = gatesIn(this.flow, this.steps);
    this.world = new OutsideWorld(this.flow, this.steps);
    this.afterCancel = this.flow.reach(onCancel === undefined ? [] : [onCancel]);

    const waits = [runtime.maxOutage, ...steps.flatMap(waitsIn)];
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

  /** The steps that have an edge from this one. */
  followersOf({ id }: PlannedStep): readonly PlannedStep[] {
    return this.followers.get(id) as PlannedStep[];
  }

  gatesOf({ id }: PlannedStep): readonly Gate[] {
    return this.gates.get(id) as Gate[];
  }

  survivesCancel(step: PlannedStep): boolean {
    return this.afterCancel.has(step.of);
  }

  /** A wait in ticks, rounded up. */
  ticksIn(wait: string): number {
    return Math.ceil((this.lengths.get(wait) as number) / this.tick);
  }

  /** The first age, in ticks, at which a step's key has lapsed. */
  lapseOf(step: PlannedStep): number {
    return Math.floor((this.lengths.get(step.keyTtl) as number) / this.tick) + 1;
  }

  private chained(visits: Iterable<StepVisit>): PlannedStep[][] {
    const branches: PlannedStep[][] = [];
    for (const visit of visits) {
      const continued = branches.findIndex((chain) => mustFollow(visit, chain[chain.length - 1], this.isRouted));
      const branch = continued >= 0 ? continued : branches.push([]) - 1;
      const planned = { ...visit, branch, position: branches[branch].length };
      branches[branch].push(planned);
      this.byId.set(visit.id, planned);
      this.followers.set(visit.id, []);
      for (const need of visit.needs) this.followers.get(need)?.push(planned);
    }
    return branches;
  }
}

/** Whether a visit can begin only after the plain success of another. A join that can be passed by starts a branch. */
function mustFollow({ ways, handlesCancel }: StepVisit, other: StepVisit, isRouted: boolean): boolean {
  if (ways.length !== 1 || handlesCancel || other.choices.length > 0 || (isRouted && ways[0].length > 1)) return false;
  return ways[0].some((group) => group.length === 1 && group[0].from === other.id && group[0].on === "ok");
}

function waitsIn({ approval, timeout, retryDelay }: WorkflowStep): string[] {
  return [...(approval ? [approval.maxWait, approval.timeout] : []), timeout, retryDelay].filter(
    (wait) => wait !== undefined,
  );
}

/**
 * Whether a key is sure to outlive the waits since its first use, so that no state need hold its age. When nothing
 * fails, answers are saved and a crashed step is taken up again at once, those waits are only the outages.
 */
function outlivesEveryWait(step: WorkflowStep, workflow: Behaviour): boolean {
  const { runtime } = workflow;
  const { durability, recovery, claim, crashes, freezes, workers, maxOutage } = runtime;
  const isTakenUp = durability === "sync" && recovery === "continue" && (claim === "none" || hasLeases(runtime));
  if (!isTakenUp || canRunTwice(workflow) || workflow.steps.some(canFail)) return false;
  if (step.fires === "before-approval" || runtime.inDoubt === "hold") return false;
  const outages = crashes + (workers > 1 ? freezes : 0);
  return outages === 0 || outages * lengthOf(maxOutage) <= lengthOf(step.keyTtl);
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}
