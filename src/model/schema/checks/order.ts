// A state keeps the members of a set, but not the order in which they were added.

import { isBag } from "../../../base/bags.ts";
import { show } from "../../../base/show.ts";
import { SpotCheckError } from "../../model-error.ts";
import { copiesIn } from "../../values/collections.ts";
import { type Callback, ownerOf, siteOf } from "../calls.ts";
import { type Part, partsOf } from "./parts.ts";
import type { Examination, StateBuilder } from "./results.ts";

type Order = (members: unknown[]) => unknown[];

/** These are all the orders of three members. */
const ORDERS: readonly Order[] = [
  (members) => members.reverse(),
  (members) => [...members.slice(1), members[0]],
  (members) => [members.at(-1), ...members.slice(0, -1)],
  ([first, second, ...others]) => [second, first, ...others],
  (members) => [...members.slice(0, -2), ...members.slice(-2).reverse()],
  (members) => members,
];

/** Throws if a callback gives another outcome when the state's sets are in another order. */
export function requireOrderless({ root, outcomes, callbacks, plain, expected, parts }: Examination): void {
  const sets = setsIn(parts);
  if (sets.length === 0) return;
  // Neighbours take different orders, since code may compare two sets member by member.
  const orderOf = (round: number, set: number): Order => ORDERS[(round + (ORDERS.length - 1) * set) % ORDERS.length];
  const inRound =
    (round: number, only?: number): StateBuilder =>
    () => {
      const state = plain();
      setsIn(partsOf(root, state)).forEach(({ value }, set) => {
        if (only === undefined || only === set) reorder(value, orderOf(round, set));
      });
      return state;
    };
  const rounds = sets.length > 1 ? ORDERS.length : sizeOf(sets[0]) > 2 ? ORDERS.length - 1 : 1;
  for (let round = 0; round < rounds; round++) {
    const odd = outcomes.ofAll(callbacks, inRound(round)).findIndex((outcome, index) => outcome !== expected[index]);
    if (odd < 0) continue;
    const alone = sets.findIndex((_, set) => outcomes.of(callbacks[odd], inRound(round, set)) !== expected[odd]);
    throw dependsOnOrder(callbacks[odd], sets[alone]);
  }
}

function setsIn(parts: readonly Part[]): Part[] {
  return parts.filter((part) => ["set", "collection"].includes(part.place.kind) && sizeOf(part) > 1);
}

function sizeOf({ value }: Part): number {
  return (isBag(value) ? value.copies : (value as Set<unknown>)).size;
}

function reorder(collection: object, order: Order): void {
  const copies = new Map(copiesIn(collection));
  const set = collection as Set<unknown>;
  set.clear();
  for (const member of order([...copies.keys()]))
    for (let copy = copies.get(member) ?? 0; copy > 0; copy--) set.add(member);
}

function dependsOnOrder(callback: Callback, set: Part | undefined): SpotCheckError {
  const which = set ? `the set ${set.place.path}, here ${show(set.value)}` : "a set";
  const problem = `${ownerOf(callback)} depends on the order of ${which}, which a state does not keep.`;
  const advice = "Sort its members, try every one with `each`, or use a t.list for the order of arrival.";
  return new SpotCheckError("order-dependent", `${problem} ${advice}`, siteOf(callback));
}
