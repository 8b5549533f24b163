import type { StoreView } from "../expand/expander.ts";
import { DUPLICATE, LINK, type StateOrigin } from "./format.ts";
import type { RecordHeap } from "./heap.ts";

/** A state that equals a stored one, and that the search therefore drops. It is known by the step that gives it. */
export interface Duplicate extends StateOrigin {
  /** The stored state's number. */
  readonly number: number;
  /** The hasher's `order` for it. */
  readonly order: number;
  /** How many more steps to follow it for, if its order is the stored state's. */
  readonly reach: number;
}

/** Each stored state's list of duplicates. It is in the heap, for whichever thread or resumed search expands that state. */
export class WaitingDuplicates {
  private readonly store: StoreView;
  private readonly heap: RecordHeap;

  constructor(store: StoreView, heap: RecordHeap) {
    this.store = store;
    this.heap = heap;
  }

  /** Lists a duplicate, unless there are `most` already or one in its order. Gives false if the list has been closed. */
  add({ number, parent, position, order, reach }: Duplicate, most: number): boolean {
    const [links, link] = [this.store.links(), LINK.words * number + LINK.duplicates];
    for (;;) {
      const word = links[link];
      const [first, isOpen] = [word < 0 ? ~word : word, word >= 0];
      let count = 0;
      for (let entry = first; entry !== 0; entry = this.heap.words[entry + DUPLICATE.next]) {
        if (++count >= most || this.heap.words[entry + DUPLICATE.order] === order) return isOpen;
      }
      const entry = this.heap.allocate(DUPLICATE.words);
      this.heap.words.set([first, parent, position, order, Math.max(0, reach)], entry);
      if (Atomics.compareExchange(links, link, word, isOpen ? entry : ~entry) === word) return isOpen;
    }
  }

  /** Gives a state's duplicates, oldest first. They stay listed, since a level may be done again. */
  close(number: number): Duplicate[] {
    const [links, link] = [this.store.links(), LINK.words * number + LINK.duplicates];
    const first = links[link] < 0 ? ~links[link] : Atomics.xor(links, link, -1);
    const duplicates: Duplicate[] = [];
    for (let entry = first; entry !== 0; entry = this.heap.words[entry + DUPLICATE.next]) {
      const [, parent, position, order, reach] = this.heap.words.subarray(entry, entry + DUPLICATE.words);
      duplicates.unshift({ number, parent, position, order, reach });
    }
    return duplicates;
  }
}
