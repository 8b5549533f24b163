import { maskOf } from "../../model/schema/layout.ts";
import type { RuleOffer } from "../../model/schema/rules.ts";
import { ON } from "./transition-cache.ts";

/**
 * The leaves of templates. Leaf `ON - 1 - n` is list n. A list has three words for each rule: its index, and the word and
 * the mask of the bits that must not all be 0 for it to be on offer. A mask of 0 asks for nothing.
 */
export class OfferLists {
  readonly lists: Int32Array[] = [];

  newLeaf(): number {
    return ON - this.lists.push(new Int32Array(0));
  }

  fill(leaf: number, offers: readonly RuleOffer[]): number {
    this.lists[ON - 1 - leaf] = Int32Array.from(
      offers.flatMap(({ rule, cell }) => [rule.index, cell?.word ?? 0, cell ? maskOf(cell) << cell.shift : 0]),
    );
    return leaf;
  }

  /** The indices of the rules that a leaf offers in a state. */
  offeredAt(leaf: number, state: Int32Array): number[] {
    const list = this.lists[ON - 1 - leaf];
    const rules: number[] = [];
    for (let at = 0; at < list.length; at += 3) {
      if (list[at + 2] === 0 || (state[list[at + 1]] & list[at + 2]) !== 0) rules.push(list[at]);
    }
    return rules;
  }
}
