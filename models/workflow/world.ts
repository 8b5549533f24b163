// What the world must remember of an effect, beyond whether it has fired. All visits of a step share that, item by item.
import { type Flow, isFailure, type Outcome, type StepRoute } from "./flow.ts";
import { ancestorsIn } from "./order.ts";
import type { StepVisit } from "./visits.ts";
import { canFail, undoneBy } from "./workflow.ts";

export function effectOf({ of, item }: StepVisit): string {
  return item ? `${of} (item ${item})` : of;
}

/** An effect of a loop that goes round both by design and after an error. */
interface Round {
  /** Its name in the state, which says whether the effect has landed since the loop last went round by design. */
  readonly id: string;
  readonly head: string;
  readonly visit: StepVisit;
}

const isMeant = ({ on }: StepRoute): boolean => on !== "error" && on !== "timeout";

export class OutsideWorld {
  /** The steps that undo another, and can fail. */
  readonly undos: readonly string[];
  /** The effects that some step undoes. */
  readonly undoable: readonly string[];
  /** The effects that a loop may send again after an error. That is a retry, and not a new effect. */
  readonly resent: readonly string[];
  /** Those of them that the loop also sends anew, when nothing has gone wrong. */
  readonly renewed: readonly string[];
  readonly rounds: readonly Round[];
  private readonly flow: Flow;
  /** The routes back that a run takes only after an error or a timeout. */
  private readonly retries: ReadonlySet<StepRoute>;
  private readonly undone = new Map<string, string[]>();
  private readonly tombstones = new Map<string, string[]>();

  constructor(flow: Flow, visits: readonly StepVisit[]) {
    const ancestors = visits.some(({ tombstone }) => tombstone) ? ancestorsIn(visits) : undefined;
    for (const undo of visits.filter(({ undoes }) => undoes)) {
      const targets = visits.filter(
        ({ of, items, item }) => undoneBy(undo).includes(of) && (items !== undo.items || item === undo.item),
      );
      this.undone.set(undo.id, effectsOf(targets));
      // A visit that comes after the undo is a new request, which the tombstone does not bar.
      for (const { id } of undo.tombstone ? targets : []) {
        if (!ancestors?.get(id)?.has(undo.id)) this.tombstones.set(id, [...this.tombstonesOf(id), undo.id]);
      }
    }
    this.undos = [...new Set(visits.filter((visit) => visit.undoes && canFail(visit)).map(({ of }) => of))];
    this.undoable = [...new Set([...this.undone.values()].flat())];

    this.flow = flow;
    const usualIn = (head: string): Set<string> =>
      flow.reach([head], (route) => isMeant(route) && flow.loopOf(head).has(route.to));
    this.retries = new Set([...flow.backs].filter((back) => !isMeant(back) || !usualIn(back.to).has(back.from)));
    const meant = flow.reach(flow.roots, isMeant);
    const looped = visits.filter(({ id, of, effect }) => id !== of && effect !== "none" && flow.isOnCycle(of));
    const isRenewed = ({ of }: StepVisit): boolean => !meant.has(of) || flow.isOnCycle(of, isMeant);
    const rounds = [...this.retries].flatMap(({ to: head }) => {
      const usual = usualIn(head);
      const repeated = looped.filter((visit) => usual.has(visit.of) && isRenewed(visit));
      return repeated.map((visit) => ({ id: `${effectOf(visit)} (since ${head})`, head, visit }));
    });
    this.rounds = [...new Map(rounds.map((round) => [round.id, round])).values()];
    const isRetried = (visit: StepVisit): boolean => this.rounds.some((round) => round.visit.of === visit.of);
    const resent = looped.filter((visit) => canFail(visit) || !isRenewed(visit) || isRetried(visit));
    this.resent = effectsOf(resent);
    this.renewed = effectsOf(resent.filter(isRenewed));
  }

  /** The rounds that a visit retries by ending so, and those that it closes by design, with the loops within them. */
  roundsAfter({ of, items, item }: StepVisit, outcome: Outcome): { retried: Round[]; closed: Round[] } {
    const { flow, retries } = this;
    const isEdgeTaken = ({ from, on }: StepRoute): boolean =>
      from === of && (on === outcome || (on === "ok" && !isFailure(outcome)));
    const backs = [...flow.backs].filter(isEdgeTaken);
    const rounds = this.rounds.filter(({ visit }) => visit.items !== items || visit.item === item);
    const closes = (back: StepRoute, { head }: Round): boolean =>
      flow.loopOf(back.to).has(head) && !(retries.has(back) && back.to === head);
    return {
      retried: rounds.filter(({ head }) => backs.some((back) => retries.has(back) && back.to === head)),
      closed: rounds.filter((round) => backs.some((back) => closes(back, round))),
    };
  }

  /** The effects that a visit takes back. */
  undoneBy(id: string): readonly string[] {
    return this.undone.get(id) ?? [];
  }

  /** The undos after which the receiver drops this visit's effect. */
  tombstonesOf(id: string): readonly string[] {
    return this.tombstones.get(id) ?? [];
  }
}

function effectsOf(visits: readonly StepVisit[]): string[] {
  return [...new Set(visits.map(effectOf))];
}
