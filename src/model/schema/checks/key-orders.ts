// A state keeps the fields of an object, but not the order in which they were added.

import { show } from "../../../base/show.ts";
import { SpotCheckError } from "../../model-error.ts";
import { type Callback, ownerOf, siteOf } from "../calls.ts";
import { type ObjectLayout, type Part, partsOf } from "./parts.ts";
import type { Examination } from "./results.ts";

interface Order {
  readonly keys: readonly string[];
  /** Where it was first seen. */
  readonly path: string;
}

const MOST_ORDERS = 16;

/**
 * The orders, other than the schema's, in which the model has put an object's keys. Only these are tested, since going
 * through keys that stay in one order is sound.
 */
export class KeyOrders {
  private readonly orders = new Map<string, Order>();

  involves(place: ObjectLayout): boolean {
    for (const order of this.orders.values()) if (fits(place, order)) return true;
    return false;
  }

  /** Takes the parts of an initial state, or of a draft after an action. Says whether one has a new order. */
  note(parts: readonly Part[]): boolean {
    const { orders } = this;
    const { size } = orders;
    for (const { value, place } of parts) {
      if (place.kind !== "struct" || orders.size === MOST_ORDERS) continue;
      const keys = Object.keys(value);
      const text = keys.join();
      if (text !== place.keyOrder && !orders.has(text)) orders.set(text, { keys, path: place.path });
    }
    return orders.size > size;
  }

  /** Throws if a callback depends on one of the orders. All objects of a kind take it, as copies of one another would. */
  requireIgnored({ root, outcomes, callbacks, plain, expected }: Examination): void {
    for (const order of this.orders.values()) {
      const reordered = (): object => {
        const state = plain();
        for (const { value, place } of partsOf(root, state)) if (fits(place, order)) reorder(value, order);
        return state;
      };
      const odd = outcomes.ofAll(callbacks, reordered).findIndex((outcome, index) => outcome !== expected[index]);
      if (odd >= 0) throw dependsOnOrder(callbacks[odd], order);
    }
  }
}

function fits(place: ObjectLayout, { keys }: Order): boolean {
  return place.kind === "struct" && place.fields.size === keys.length && keys.every((key) => place.fields.has(key));
}

function reorder(object: object, { keys }: Order): void {
  for (const key of keys) {
    const value = Reflect.get(object, key);
    Reflect.deleteProperty(object, key);
    Reflect.set(object, key, value);
  }
}

function dependsOnOrder(callback: Callback, { keys, path }: Order): SpotCheckError {
  const problem = `${ownerOf(callback)} depends on the order of the keys of ${path}, which a state does not keep.`;
  const advice = `The model puts them as ${show(keys)}. Sort them first, or keep the order in a t.list.`;
  return new SpotCheckError("order-dependent", `${problem} ${advice}`, siteOf(callback));
}
