// The approvals that each effect lies behind.
import { type Flow, isFailure, isRefusal } from "./flow.ts";
import { ancestorsIn } from "./order.ts";
import type { Edge, Visit } from "./visits.ts";

export interface Gate {
  /** The visit that asks. */
  readonly id: string;
  /** Every way to the effect on which nothing goes wrong passes it. Otherwise it counts only if the run came by it. */
  readonly isRequired: boolean;
  /** A rejection or a timeout of it can lead on to the effect. */
  readonly leadsOn: boolean;
  /** Approvals whose yes will do if this one was refused or passed by: an escalation, or the same question again. */
  readonly standIns: readonly string[];
}

/** For each visit, its gates in the order of the run. `visits` has each after those that it needs. */
export function gatesIn(flow: Flow, visits: readonly Visit[]): Map<string, Gate[]> {
  const byId = new Map(visits.map((visit) => [visit.id, visit]));
  const visitOf = (id: string): Visit => byId.get(id) as Visit;
  const approvals = visits.filter(({ approval }) => approval);
  const ancestors = approvals.length > 0 ? ancestorsIn(visits) : new Map<string, Set<string>>();
  const isBefore = (one: string, other: string): boolean => one === other || (ancestors.get(other)?.has(one) ?? false);

  /** The approvals behind a run that takes an edge. Each round of a loop needs its own. */
  const past = (behind: Map<string, string[]>, { from, on, loop }: Edge): string[] => {
    const { approval, fires } = visitOf(from);
    const isPassed = approval && (!isFailure(on) || (!isRefusal(on) && fires === "after-approval"));
    const ids = [...(behind.get(from) ?? []), ...(isPassed ? [from] : [])];
    return loop === undefined ? ids : ids.filter((id) => !flow.loopOf(loop).has(visitOf(id).of));
  };
  const [must, may] = [new Map<string, string[]>(), new Map<string, string[]>()];
  const smooth = new Set<string>();
  for (const { id, ways, handlesCancel } of visits) {
    const isSmooth = ({ from, on }: Edge): boolean => smooth.has(from) && !isFailure(on);
    const easy = ways
      .map((way) => way.map((group) => group.filter(isSmooth)))
      .filter((way) => way.every(({ length }) => length));
    if (easy.length > 0) smooth.add(id);
    const usual = easy.length > 0 ? easy : [...ways, ...(handlesCancel ? [[]] : [])];
    must.set(id, common(usual.map((way) => way.flatMap((group) => common(group.map((edge) => past(must, edge)))))));
    may.set(id, [...new Set(ways.flat(2).flatMap((edge) => past(may, edge)))]);
  }

  const refusals = visits.flatMap(({ id, ways }) =>
    ways.flat(2).flatMap(({ from, on }) => (isRefusal(on) ? [{ from, id }] : [])),
  );
  const spares = approvals.filter(({ id, of }) => !flow.main.has(of) || id !== of);
  // Where a yes leads to an undo only through a failure, the undo is the right way on from a no.
  const isCleanUp = (gate: Visit, { of, undoes }: Visit): boolean =>
    undoes !== undefined && !flow.reach([gate.of], ({ on }) => !isFailure(on)).has(of);
  const gateOf = (gate: Visit, visit: Visit): Gate => ({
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
