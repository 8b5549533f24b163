// What the world must remember of an effect, beyond whether it has fired. All visits of a step share that, item by item.
import type { Flow, Route } from "./flow.ts";
import { ancestorsIn } from "./order.ts";
import type { Visit } from "./visits.ts";
import { canFail, undoneBy } from "./workflow.ts";

export function effectOf({ of, item }: Visit): string {
  return item ? `${of} (item ${item})` : of;
}

export class World {
  /** The effects that some step undoes. */
  readonly undoable: readonly string[];
  /** The effects that a loop may send again after an error. That is a retry, and not a new effect. */
  readonly resent: readonly string[];
  /** Those of them that the loop also sends anew, when nothing has gone wrong. */
  readonly renewed: readonly string[];
  private readonly undone = new Map<string, string[]>();
  private readonly tombstones = new Map<string, string[]>();

  constructor(flow: Flow, visits: readonly Visit[]) {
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
    this.undoable = [...new Set([...this.undone.values()].flat())];

    const isMeant = ({ on }: Route): boolean => on !== "error" && on !== "timeout";
    const meant = flow.reach(flow.roots, isMeant);
    const looped = visits.filter(({ id, of, effect }) => id !== of && effect !== "none" && flow.isOnCycle(of));
    const isRenewed = ({ of }: Visit): boolean => !meant.has(of) || flow.isOnCycle(of, isMeant);
    const resent = looped.filter((visit) => canFail(visit) || !isRenewed(visit));
    this.resent = effectsOf(resent);
    this.renewed = effectsOf(resent.filter(isRenewed));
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

function effectsOf(visits: readonly Visit[]): string[] {
  return [...new Set(visits.map(effectOf))];
}
