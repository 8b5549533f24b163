// The approvals that each effect lies behind.
import { type Flow, gotNoYes, isFailure } from "./flow.ts";
import { ancestorsIn } from "./order.ts";
import type { StepVisit, VisitEdge, Way } from "./visits.ts";

export interface Gate {
  /** The visit that asks. */
  readonly id: string;
  /** Every way to the effect on which nothing more goes wrong passes it. Otherwise it counts only if the run came by it. */
  readonly isRequired: boolean;
  /** A rejection or a timeout of it can lead on to the effect. */
  readonly leadsOn: boolean;
  /** Approvals whose yes will do if this one was refused or passed by: an escalation, or the same question again. */
  readonly standIns: readonly string[];
}

/** For each visit, its gates in the order of the run. `visits` has each after those that it needs. */
export function gatesIn(flow: Flow, visits: readonly StepVisit[]): Map<string, Gate[]> {
  const byId = new Map(visits.map((visit) => [visit.id, visit]));
  const visitOf = (id: string): StepVisit => byId.get(id) as StepVisit;
  const approvals = visits.filter(({ approval }) => approval);
  const ancestors = approvals.length > 0 ? ancestorsIn(visits) : new Map<string, Set<string>>();
  const isBefore = (one: string, other: string): boolean => one === other || (ancestors.get(other)?.has(one) ?? false);

  /** The approvals behind a run that takes an edge. Each round of a loop needs its own. */
  const past = (behind: Map<string, string[]>, { from, on, loop }: VisitEdge): string[] => {
    const { approval, fires } = visitOf(from);
    const isPassed = approval && (!isFailure(on) || (!gotNoYes(on) && fires === "after-approval"));
    const ids = [...(behind.get(from) ?? []), ...(isPassed ? [from] : [])];
    return loop === undefined ? ids : ids.filter((id) => !flow.loopOf(loop).has(visitOf(id).of));
  };
  const [must, may] = [new Map<string, string[]>(), new Map<string, string[]>()];
  /** The fewest failures that lead to a visit, and the approvals that each such run passes after the last of them. */
  const [depths, near] = [new Map<string, number>(), new Map<string, string[]>()];
  const depthOf = ({ from, on }: VisitEdge): number => (depths.get(from) ?? Infinity) + Number(isFailure(on));
  const onEvery = (ways: readonly Way[], passed: (edge: VisitEdge) => string[]): string[] =>
    common(ways.map((way) => way.flatMap((group) => common(group.map(passed)))));
  for (const { id, ways, handlesCancel } of visits) {
    const ofWays = ways.map((way) => Math.max(0, ...way.map((group) => Math.min(...group.map(depthOf)))));
    const depth = Math.min(...ofWays, handlesCancel ? 1 : Infinity);
    const cancel = handlesCancel && depth > 0 ? [[]] : [];
    const easy = ways
      .filter((_, index) => ofWays[index] === depth)
      .map((way) => way.map((group) => group.filter((edge) => depthOf(edge) <= depth)));
    const since = onEvery([...easy, ...cancel], (edge) => (isFailure(edge.on) ? [] : past(near, edge)));
    const always = depth === 0 ? [] : onEvery([...ways, ...cancel], (edge) => past(must, edge));
    depths.set(id, depth);
    near.set(id, since);
    must.set(id, [...since, ...always]);
    may.set(id, [...new Set(ways.flat(2).flatMap((edge) => past(may, edge)))]);
  }

  const refusals = visits.flatMap(({ id, ways }) =>
    ways.flat(2).flatMap(({ from, on }) => (gotNoYes(on) ? [{ from, id }] : [])),
  );
  const spares = approvals.filter(({ id, of }) => !flow.main.has(of) || id !== of);
  // Where a yes leads to an undo only through a failure, the undo is the right way on from a no.
  const isCleanUp = (gate: StepVisit, { of, undoes }: StepVisit): boolean =>
    undoes !== undefined && !flow.reach([gate.of], ({ on }) => !isFailure(on)).has(of);
  const gateOf = (gate: StepVisit, visit: StepVisit): Gate => ({
    id: gate.id,
    isRequired: gate.id === visit.id || (must.get(visit.id) as string[]).includes(gate.id),
    leadsOn: !isCleanUp(gate, visit) && refusals.some(({ from, id }) => from === gate.id && isBefore(id, visit.id)),
    standIns: spares
      .filter((spare) => !flow.main.has(spare.of) || (spare.of === gate.of && spare.item === gate.item))
      .filter((spare) => isBefore(spare.id, visit.id) && !isBefore(spare.id, gate.id))
      .map((spare) => spare.id),
  });
  return new Map(
    visits.map((visit) => {
      const { id, approval, fires, unapproved } = visit;
      const own = approval && fires === "after-approval" ? [id] : [];
      const ids = [...(unapproved ? [] : (may.get(id) as string[])), ...own];
      return [id, ids.map((gate) => gateOf(visitOf(gate), visit))];
    }),
  );
}

function common(lists: readonly string[][]): string[] {
  return [...new Set(lists[0])].filter((id) => lists.every((list) => list.includes(id)));
}
