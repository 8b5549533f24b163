// Each property is about one task, and data is not followed. So a run watches one task, chosen in its first state, and
// remembers only that task's effect. It steps through the scopes that matter to that task. Any other branch, and any
// other item of a Map, can matter only by failing, which one action stands for. States then add up over branches and
// items, and do not multiply.
import { lengthOf } from "../workflow/duration.ts";
import { undoneBy } from "../workflow/workflow.ts";
import { type Amount, callOf, type Retrier } from "./definition.ts";
import { retriesOf } from "./error-names.ts";
import type { MachineNode, StateMachine } from "./machine.ts";
import { MachinePaths } from "./paths.ts";

export interface TaskWatch {
  readonly node: MachineNode;
  /** The ids of the node and of the states around it. */
  readonly line: readonly string[];
  readonly undos: readonly string[];
  readonly required: readonly string[];
  readonly optional: readonly string[];
  /** The indexes of the scopes that are stepped through. */
  readonly followed: ReadonlySet<number>;
  /** Its own retries can go on for longer than its key is remembered. */
  readonly outlastsKey: boolean;
}

export class Watches {
  readonly machine: StateMachine;
  readonly paths: MachinePaths;
  readonly all: readonly TaskWatch[];
  private readonly byId: ReadonlyMap<string, TaskWatch>;

  constructor(machine: StateMachine) {
    this.machine = machine;
    this.paths = new MachinePaths(machine);
    const tasks = machine.workflow.steps.filter(({ effect }) => effect !== "none").map(({ id }) => machine.node(id));
    const all = tasks.map((task) => this.watchOf(task));
    // Every scope is stepped through by some run, since any may hold a loop with no way out.
    for (const { index, definition } of machine.scopes.toReversed()) {
      if (!all.some(({ followed }) => followed.has(index))) all.push(this.watchOf(machine.node(definition.StartAt)));
    }
    this.all = all;
    this.byId = new Map(all.map((watch) => [watch.node.id, watch]));
  }

  of({ watch }: { readonly watch: string }): TaskWatch {
    return this.byId.get(watch) as TaskWatch;
  }

  private watchOf(node: MachineNode): TaskWatch {
    const { machine } = this;
    const undos = machine.workflow.steps.filter((step) => undoneBy(step).includes(node.id)).map(({ id }) => id);
    const { required, optional } = node.step ? this.paths.gatesOf(node) : { required: [], optional: [] };
    const concerned = [node.id, ...undos, ...required, ...optional].flatMap((id) => machine.lineOf(machine.node(id)));
    return {
      node,
      line: machine.lineOf(node).map(({ id }) => id),
      undos,
      required,
      optional,
      followed: new Set(concerned.map(({ scope }) => scope.index)),
      outlastsKey: node.step !== undefined && retrySpanOf(node) > lengthOf(node.step.keyTtl),
    };
  }
}

/** The most milliseconds from a task's first attempt to its last. An attempt with no timeout takes none, unless it waits. */
function retrySpanOf({ state, step }: MachineNode): number {
  const retriers = state.Retry ?? [];
  const retries = retriers.reduce((sum, retrier) => sum + retriesOf(retrier), 0);
  if (retries === 0 || !step) return 0;
  if (step.retryDelay || step.retry !== undefined) return retries * lengthOf(step.retryDelay ?? "forever");
  const waits = step.approval || callOf(state).pattern !== undefined;
  const attempt = step.timeout ? lengthOf(step.timeout) : waits ? Number.POSITIVE_INFINITY : 0;
  return retries * attempt + 1000 * retriers.reduce((sum, retrier) => sum + secondsOf(retrier), 0);
}

/** Spec, "Retrying after error": waits start at IntervalSeconds (1), and grow by BackoffRate (2) up to MaxDelaySeconds. */
function secondsOf(retrier: Retrier): number {
  const amount = (given: Amount): number => (Number.isNaN(Number(given)) ? Number.POSITIVE_INFINITY : Number(given));
  const { IntervalSeconds = 1, BackoffRate = 2, MaxDelaySeconds = Number.POSITIVE_INFINITY, MaxAttempts = 3 } = retrier;
  const [first, rate, most, count] = [IntervalSeconds, BackoffRate, MaxDelaySeconds, MaxAttempts].map(amount);
  if (count === 0) return 0;
  if (count > 1000) return count * most;
  return Array.from({ length: count }, (_, n) => Math.min(first * rate ** n, most)).reduce((sum, wait) => sum + wait);
}
