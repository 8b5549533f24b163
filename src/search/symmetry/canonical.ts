import { scatter } from "../../base/random.ts";
import { isSameState } from "../expand/batch.ts";
import type { Renamings } from "./renamings.ts";

/** A state, and a colour for each of its symmetric values. */
interface Colouring {
  readonly words: Int32Array;
  colours: Int32Array;
  spare: Int32Array;
}

/**
 * Picks the same one of all the renamings of a state, whichever it is given. It is individualisation and refinement, as in
 * McKay's "Practical graph isomorphism" (1981). Values are coloured by their part in the state and sorted by colour,
 * which is nearly always enough. Where values of one colour cannot be swapped freely, each is singled out in turn, and the
 * least of the results wins. Colours are hashes, but a collision only costs time.
 */
export class CanonicalForms {
  readonly renamings: Renamings;
  private readonly width: number;
  /** One for each depth of the search among ties. */
  private readonly stack: Colouring[] = [];
  private readonly best: Int32Array;
  private readonly swapped: Int32Array;
  private hasBest = false;

  constructor(renamings: Renamings, width: number) {
    this.renamings = renamings;
    this.width = width;
    this.best = new Int32Array(width);
    this.swapped = new Int32Array(width);
  }

  /** Writes the canonical form of the state at `from[at]` to `into[to]`. The renamings must have caught up. */
  write(from: Int32Array, at: number, into: Int32Array, to: number): void {
    const { width, best } = this;
    const { firstOf } = this.renamings;
    const { words, colours } = this.frame(0);
    for (let word = 0; word < width; word++) words[word] = from[at + word];
    for (let value = 0; value < colours.length; value++) colours[value] = firstOf[value] + 1;
    this.hasBest = false;
    this.search(0);
    for (let word = 0; word < width; word++) into[to + word] = best[word];
  }

  private search(depth: number): void {
    const frame = this.stack[depth];
    let tie = -1;
    for (let classes = 0, before = -1; classes > before; ) {
      before = classes;
      classes = this.refine(frame, depth === 0 && classes === 0);
      tie = classes === frame.colours.length ? -1 : this.firstTie(frame);
      if (tie < 0) break;
    }
    if (tie < 0) this.offer(frame.words);
    const tried: number[] = [];
    for (let value = tie; tie >= 0 && this.areTied(frame, tie, value); value++) {
      if (tried.some((other) => this.areTwins(frame.words, other, value))) continue;
      tried.push(value);
      const next = this.frame(depth + 1);
      next.words.set(frame.words);
      next.colours.set(frame.colours);
      next.colours[value] = scatter(next.colours[value] + depth + 1);
      this.search(depth + 1);
    }
  }

  /** Refines the colours, and renames the values so that each run is in their order. Gives how many colours there are. */
  private refine(frame: Colouring, isFirst: boolean): number {
    const { renamings } = this;
    const { firstOf } = renamings;
    const { words, spare: colours } = frame;
    if (isFirst) renamings.colour(words, frame.colours, colours);
    else renamings.refine(words, frame.colours, colours);
    frame.spare = frame.colours;
    frame.colours = colours;
    let classes = 0;
    for (let value = 0; value < colours.length; value++) {
      let least = value;
      for (let other = value + 1; other < colours.length && firstOf[other] === firstOf[value]; other++) {
        if (colours[other] < colours[least]) least = other;
      }
      if (least !== value) {
        const colour = colours[least];
        colours[least] = colours[value];
        colours[value] = colour;
        renamings.swap(words, value, least);
      }
      if (value === firstOf[value] || colours[value] !== colours[value - 1]) classes++;
    }
    return classes;
  }

  /** The first value of the first colour whose order matters, or -1. */
  private firstTie(frame: Colouring): number {
    for (let first = 0, value = 1; value < frame.colours.length; value++) {
      if (!this.areTied(frame, first, value)) first = value;
      else if (!this.areTwins(frame.words, value - 1, value)) return first;
    }
    return -1;
  }

  private areTied({ colours }: Colouring, low: number, high: number): boolean {
    const { firstOf } = this.renamings;
    return high < colours.length && colours[low] === colours[high] && firstOf[low] === firstOf[high];
  }

  /** Whether swapping two values leaves a state as it is. */
  private areTwins(words: Int32Array, low: number, high: number): boolean {
    const { swapped, width } = this;
    for (let word = 0; word < width; word++) swapped[word] = words[word];
    this.renamings.swap(swapped, low, high);
    return isSameState(swapped, 0, words, 0, width);
  }

  private offer(words: Int32Array): void {
    const { best, width } = this;
    let word = 0;
    while (this.hasBest && word < width && words[word] === best[word]) word++;
    if (this.hasBest && (word === width || words[word] > best[word])) return;
    for (; word < width; word++) best[word] = words[word];
    this.hasBest = true;
  }

  private frame(depth: number): Colouring {
    const { length } = this.renamings.names;
    this.stack[depth] ??= {
      words: new Int32Array(this.width),
      colours: new Int32Array(length),
      spare: new Int32Array(length),
    };
    return this.stack[depth];
  }
}
