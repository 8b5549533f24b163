// Unrolls loops and fan-outs, so that each visit of a step is a node of a graph with no cycles.
import { type Flow, isFailure, type Outcome, type StepRoute } from "./flow.ts";
import { FAIL, type WorkflowStep } from "./workflow.ts";

export const MOST_VISITS = 500;

/** It is taken once the visit `from` has ended as `on`. */
export interface VisitEdge {
  readonly from: string;
  readonly on: Outcome;
  /** The head of the loop that it closes, if any. */
  readonly loop?: string;
}

/** One way for a visit to begin: an edge of each group must have been taken. A root has a way with no groups. */
export type Way = readonly (readonly VisitEdge[])[];

/** What an outcome does to the whole run: it can no longer finish, and with `stopped` no other step begins. */
export type Ending = "unfinished" | "stopped";

export interface StepVisit extends WorkflowStep {
  /** The id of its step. Its own `id` adds the number of the visit and of the item, where there are several. */
  readonly of: string;
  readonly item: number | undefined;
  /** The visits that its edges come from. */
  readonly needs: readonly string[];
  readonly ways: readonly Way[];
  /** A cancel from outside begins it. */
  readonly handlesCancel: boolean;
  /** The choices that it may make. */
  readonly choices: readonly Outcome[];
  readonly endings: Readonly<Partial<Record<Outcome, Ending>>>;
}

interface Node {
  readonly step: WorkflowStep;
  readonly item: number | undefined;
  /** For each loop that it is in, how often the run has gone round. */
  readonly rounds: Readonly<Record<string, number>>;
  readonly entries: { readonly source: Node; readonly route: StepRoute }[];
  id: string;
}

/** The visits, in the order of their steps. It gives up just past `MOST_VISITS`. */
export function unroll(flow: Flow, steps: readonly WorkflowStep[], onCancel: string | undefined): StepVisit[] {
  const nodes = new Map<string, Node>();
  const nodesAt = (id: string, rounds: Node["rounds"], source?: Node): Node[] =>
    itemsOf(flow.step(id), source).map((item) => {
      const key = JSON.stringify([id, item, Object.entries(rounds).sort()]);
      if (!nodes.has(key)) nodes.set(key, { step: flow.step(id), item, rounds, entries: [], id });
      return nodes.get(key) as Node;
    });
  const roots = flow.roots.flatMap((id) => nodesAt(id, {}));
  const cancels = onCancel !== undefined && flow.has(onCancel) ? nodesAt(onCancel, {}) : [];
  for (const source of nodes.values()) {
    if (nodes.size > MOST_VISITS) break;
    for (const route of flow.routesFrom(source.step.id)) {
      if (!flow.has(route.to) || isUsedUp(flow, source, route)) continue;
      for (const { entries } of nodesAt(route.to, roundsAfter(flow, source, route), source)) {
        entries.push({ source, route });
      }
    }
  }

  const byStep = new Map(steps.map(({ id }): [string, Node[]] => [id, []]));
  for (const node of nodes.values()) byStep.get(node.step.id)?.push(node);
  for (const ofStep of byStep.values()) name(ofStep);
  return [...byStep.values()].flat().map((node): StepVisit => {
    const ways = [...(roots.includes(node) ? [[]] : []), ...waysTo(flow, node, byStep)];
    const needs = [...new Set(ways.flat(2).map(({ from }) => from))];
    const place = { id: node.id, of: node.step.id, item: node.item, needs, ways };
    return { ...node.step, ...place, handlesCancel: cancels.includes(node), ...exitsOf(flow, node) };
  });
}

/** Between steps with the same number of items, each item keeps to itself. */
function itemsOf({ items }: WorkflowStep, source?: Node): (number | undefined)[] {
  if (items === undefined || source?.step.items === items) return [items && source?.item];
  return Array.from({ length: items }, (_, index) => index + 1);
}

function isUsedUp(flow: Flow, { rounds }: Node, route: StepRoute): boolean {
  return flow.backs.has(route) && roundsOf(rounds, route.to) + 1 >= (flow.step(route.to).maxVisits ?? 1);
}

function roundsOf(rounds: Node["rounds"], head: string): number {
  return Object.hasOwn(rounds, head) ? rounds[head] : 0;
}

/** Going round a loop starts the loops within it afresh. */
function roundsAfter(flow: Flow, { rounds }: Node, route: StepRoute): Node["rounds"] {
  const kept = Object.entries(rounds).filter(([head]) => flow.loopOf(head).has(route.to));
  if (!flow.backs.has(route)) return Object.fromEntries(kept);
  const outer = kept.filter(([head]) => flow.order.indexOf(head) < flow.order.indexOf(route.to));
  return Object.fromEntries([...outer, [route.to, roundsOf(rounds, route.to) + 1]]);
}

function name(ofStep: readonly Node[]): void {
  for (const node of ofStep) {
    const visits = ofStep.filter(({ item }) => item === node.item);
    const parts = [
      ...(visits.length > 1 ? [`visit ${visits.indexOf(node) + 1}`] : []),
      ...(node.item ? [`item ${node.item}`] : []),
    ];
    if (parts.length > 0) node.id = `${node.step.id} (${parts.join(", ")})`;
  }
}

/** A join waits for all that it needs, and the step after a fan-out for every item. Any other edge is enough alone. */
function waysTo(flow: Flow, node: Node, byStep: ReadonlyMap<string, readonly Node[]>): Way[] {
  const { step, entries } = node;
  const edgeOf = ({ source, route }: Node["entries"][number]): VisitEdge => ({
    from: source.id,
    on: route.on,
    ...(flow.backs.has(route) && { loop: route.to }),
  });
  const joined = entries.filter(
    ({ route }) => step.needs.length > 1 && route.on === "ok" && step.needs.includes(route.from),
  );
  const gathered = entries.filter(
    (entry) =>
      !joined.includes(entry) &&
      !isFailure(entry.route.on) &&
      !step.firstOf?.includes(entry.route.from) &&
      itemsOf(entry.source.step, node).length > 1,
  );
  const single = entries.filter((entry) => !joined.includes(entry) && !gathered.includes(entry));

  // A need from outside a loop is met once, for every round.
  const agrees = (source: Node): boolean =>
    Object.keys({ ...source.rounds, ...node.rounds })
      .filter((head) => flow.loopOf(head).has(source.step.id) && flow.loopOf(head).has(step.id))
      .every((head) => roundsOf(source.rounds, head) === roundsOf(node.rounds, head));
  const join = (joined.length > 0 ? step.needs : []).flatMap((need) =>
    itemsOf(flow.step(need), node).map((item) =>
      (byStep.get(need) ?? [])
        .filter((source) => source.item === item && agrees(source))
        .map((source): VisitEdge => ({ from: source.id, on: "ok" })),
    ),
  );
  const gatherings = [...new Set(gathered.map(({ source }) => source.step.items as number))].map((items) =>
    Array.from({ length: items }, (_, index) =>
      gathered.filter(({ source }) => source.step.items === items && source.item === index + 1).map(edgeOf),
    ),
  );
  return [join, ...gatherings, single.length > 0 ? [single.map(edgeOf)] : []].filter((way) => way.length > 0);
}

/** A loop that has had its last visit fails the run, unless a choice can go another way. */
function exitsOf(flow: Flow, node: Node): Pick<StepVisit, "choices" | "endings"> {
  const routes = flow.routesFrom(node.step.id);
  const options = routes.filter(({ on }) => on.startsWith("chose "));
  const open = options.filter((route) => !isUsedUp(flow, node, route));
  const choices = (open.length > 0 ? open : options).map(({ on }) => on);
  const outcomes = [
    ...(choices.length > 0 ? choices : ["ok" as const]),
    ...routes.map(({ on }) => on).filter(isFailure),
  ];
  const endingOf = (outcome: Outcome): Ending | undefined => {
    const taken = routes.filter(({ on }) => on === outcome || (on === "ok" && !isFailure(outcome)));
    if (taken.some((route) => (flow.has(route.to) ? isUsedUp(flow, node, route) : route.to === FAIL))) return "stopped";
    const isFinish = flow.main.has(node.step.id) && !isFailure(outcome);
    return isFinish || taken.some(({ to }) => flow.has(to)) ? undefined : "unfinished";
  };
  return { choices, endings: Object.fromEntries(outcomes.map((outcome) => [outcome, endingOf(outcome)])) };
}
