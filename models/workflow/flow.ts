// A workflow as a graph: which step leads to which, where a run begins, and where it goes round.
import { FOREVER } from "./duration.ts";
import { type Behaviour, canErr, END, FAIL, type WorkflowStep, waitOf } from "./workflow.ts";

const FAILURES = ["error", "timeout", "rejected", "unanswered"] as const;

/** How a step ends. A step with `oneOf` succeeds with the name of its choice. */
export type Outcome = "ok" | (typeof FAILURES)[number] | `chose ${string}`;

export function isFailure(outcome: string): boolean {
  return (FAILURES as readonly string[]).includes(outcome);
}

/** Whether a step ended because its question got no yes. */
export function gotNoYes(outcome: string): boolean {
  return outcome === "rejected" || outcome === "unanswered";
}

/** When the step `from` ends as `on`, the run goes to `to`. A route on `ok` is also taken after any choice. */
export interface StepRoute {
  readonly from: string;
  readonly on: Outcome;
  readonly to: string;
}

/** The routes that a step states itself, one for each way in which it can end. They may lead to `end` or `fail`. */
function routesOf(step: WorkflowStep): StepRoute[] {
  const { id, next, oneOf = [], retry, timeout, onError = FAIL, onTimeout = onError } = step;
  const wait = waitOf(step);
  const givesUp = retry !== FOREVER;
  const targets: [Outcome, string | false | undefined][] = [
    ["ok", next],
    ...oneOf.map((to): [Outcome, string] => [`chose ${to}`, to]),
    ["error", givesUp && canErr(step) && onError],
    ["timeout", givesUp && timeout !== undefined && onTimeout],
    ["rejected", wait.onReject],
    ["unanswered", wait.timeout !== undefined && (wait.onTimeout ?? FAIL)],
  ];
  return targets.flatMap(([on, to]) => (to ? [{ from: id, on, to }] : []));
}

/** Every step that a field of this one names as a place to go, whether or not a run can go there. */
export function targetsOf({ approval, next, oneOf = [], onError, onTimeout }: WorkflowStep): string[] {
  const ofWait = approval ? [approval.onReject, approval.onTimeout] : [];
  return [next, ...oneOf, onError, onTimeout, ...ofWait].filter((to) => to !== undefined);
}

export class Flow {
  /** The steps at which a run begins. */
  readonly roots: readonly string[];
  /** The routes between steps that close a loop. Where they lead is the loop's head. */
  readonly backs = new Set<StepRoute>();
  /** The steps that a run can come to, each before those that it leads to, loops aside. */
  readonly order: readonly string[];
  /** The steps of a run in which nothing goes wrong. A run that ends at any other step could not finish. */
  readonly main: ReadonlySet<string>;
  private readonly byId: ReadonlyMap<string, WorkflowStep>;
  private readonly routes = new Map<string, StepRoute[]>();
  private readonly loops = new Map<string, ReadonlySet<string>>();

  constructor({ steps, onCancel }: Pick<Behaviour, "steps" | "onCancel">) {
    this.byId = new Map(steps.map((step) => [step.id, step]));
    for (const step of steps) this.routes.set(step.id, routesOf(step));
    for (const { id, needs, firstOf = [] } of steps) {
      for (const from of [...needs, ...firstOf]) this.routes.get(from)?.push({ from, on: "ok", to: id });
    }
    this.roots = steps.filter((_, index) => this.isRoot(steps, index, onCancel)).map(({ id }) => id);
    this.order = this.sorted([...this.roots, ...(onCancel !== undefined && this.has(onCancel) ? [onCancel] : [])]);
    this.main = this.mainSteps();
  }

  has(id: string): boolean {
    return this.byId.has(id);
  }

  step(id: string): WorkflowStep {
    return this.byId.get(id) as WorkflowStep;
  }

  routesFrom(id: string): readonly StepRoute[] {
    return this.routes.get(id) ?? [];
  }

  /** The steps that `starts` lead to along the routes that `follows` accepts, themselves included. */
  reach(starts: Iterable<string>, follows: (route: StepRoute) => boolean = () => true): Set<string> {
    const found = new Set(starts);
    for (const id of found) {
      for (const route of this.routesFrom(id)) if (this.has(route.to) && follows(route)) found.add(route.to);
    }
    return found;
  }

  /** Whether a step leads back to itself along the routes that `follows` accepts. */
  isOnCycle(id: string, follows: (route: StepRoute) => boolean = () => true): boolean {
    const onward = this.routesFrom(id).filter((route) => this.has(route.to) && follows(route));
    return this.reach(
      onward.map(({ to }) => to),
      follows,
    ).has(id);
  }

  /** The steps from which a run can come back to a loop's head without going round a loop outside it. */
  loopOf(head: string): ReadonlySet<string> {
    const rank = (id: string): number => this.order.indexOf(id);
    const isInner = (route: StepRoute): boolean => !this.backs.has(route) || rank(route.to) >= rank(head);
    const leadsBack = (id: string): boolean => this.reach([id], isInner).has(head);
    const loop = this.loops.get(head) ?? new Set([...this.reach([head], isInner)].filter(leadsBack));
    this.loops.set(head, loop);
    return loop;
  }

  /** A step that needs nothing begins a branch, unless it waits to be sent to. A loop back to it does not count. */
  private isRoot(steps: readonly WorkflowStep[], index: number, onCancel: string | undefined): boolean {
    const { id, needs, firstOf } = steps[index];
    if (needs.length > 0 || firstOf) return false;
    const isBack = (source: WorkflowStep, place: number): boolean => place >= index && this.reach([id]).has(source.id);
    return id !== onCancel && steps.every((source, place) => !targetsOf(source).includes(id) || isBack(source, place));
  }

  private sorted(starts: readonly string[]): string[] {
    const [open, done] = [new Set<string>(), new Set<string>()];
    const visit = (id: string): void => {
      if (done.has(id) || !this.has(id)) return;
      open.add(id);
      for (const route of this.routesFrom(id)) {
        if (open.has(route.to)) this.backs.add(route);
        else visit(route.to);
      }
      open.delete(id);
      done.add(id);
    };
    starts.forEach(visit);
    return [...done].reverse();
  }

  /** Where a run can end without an undo, one that passes through an undo is giving up. */
  private mainSteps(): Set<string> {
    const succeeds = ({ on }: StepRoute): boolean => !isFailure(on);
    const direct = this.reach(this.roots, (route) => succeeds(route) && !this.step(route.to).undoes);
    const isEnd = (id: string): boolean => {
      const onward = this.routesFrom(id).filter(succeeds);
      return onward.length === 0 || onward.some(({ to }) => to === END && !this.has(END));
    };
    return [...direct].some(isEnd) ? direct : this.reach(this.roots, succeeds);
  }
}
