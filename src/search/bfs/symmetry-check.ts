import { scatter } from "../../base/random.ts";
import { show } from "../../base/show.ts";
import { ModelError, SpotCheckError } from "../../model/model-error.ts";
import { type Shape, shapesIn } from "../../model/shape.ts";
import type { Checklist } from "../checklist.ts";
import { Batch } from "../expand/batch.ts";
import { hasBit } from "../expand/bits.ts";
import type { Renamings } from "../symmetry/renamings.ts";
import type { SearchSpace } from "./space.ts";

/** This many renamed states are expanded for nothing, and after that one for every so many states of the search. */
const FREE_EXPANSIONS = 4096;
const STATES_PER_EXPANSION = 32;

/** All that a state gives. */
interface Outcome {
  /** The predicates of states, and then those of steps. */
  readonly truth: readonly boolean[];
  readonly successors: Batch;
}

/**
 * Tests that a model treats its symmetric values alike: a state in which two are swapped must have the same properties,
 * and the same successors with those two swapped. It takes the first states, the states in which the cache met
 * something new, and an even sample of the others.
 */
export class SymmetryCheck {
  private readonly space: SearchSpace;
  private readonly checklist: Checklist;
  private readonly renamings: Renamings;
  private readonly swaps: (readonly [number, number])[] = [];
  private readonly batches: readonly Batch[];
  private credit = FREE_EXPANSIONS;
  /** How many of the cache's origins have had their turn. */
  private originsSeen = 0;

  constructor(space: SearchSpace, checklist: Checklist, renamings: Renamings) {
    this.space = space;
    this.checklist = checklist;
    this.renamings = renamings;
    this.batches = [new Batch(space.expander.width), new Batch(space.expander.width)];
    renamings.firstOf.forEach((first, high) => {
      for (let low = first; low < high; low++) this.swaps.push([low, high]);
    });
  }

  /** Call when the search is done with the expansion of `count` states from `words[at]` on. */
  sample(words: Int32Array, at: number, count: number): void {
    const { expander } = this.space;
    const { width } = expander;
    const cost = this.swaps.length;
    const origins = expander.origins?.();
    for (let seen = this.originsSeen, end = origins?.count ?? 0; origins && seen < end; seen++) {
      const isRepeat = seen > this.originsSeen && origins.isIdle(seen, seen + 1, origins.words, (seen - 1) * width);
      if (!isRepeat) this.examine(origins.words.slice(seen * width, (seen + 1) * width));
    }
    this.credit += count / STATES_PER_EXPANSION;
    for (let state = count - 1; state >= 0 && this.credit >= cost; state--, this.credit -= cost) {
      this.examine(words.slice(at + state * width, at + (state + 1) * width));
    }
    this.originsSeen = expander.origins?.()?.count ?? 0;
  }

  /** Throws if the model is not symmetric in this state. */
  examine(state: Int32Array): void {
    const expected = this.outcomeOf(state, this.batches[0]);
    if (expected instanceof ModelError) return;
    const { renamings } = this;
    for (const swap of this.swaps) {
      renamings.catchUp();
      const other = state.slice();
      renamings.swap(other, ...swap);
      const outcome = this.outcomeOf(other, this.batches[1]);
      const culprit = outcome instanceof ModelError ? outcome : this.culpritIn(expected, outcome, swap);
      if (culprit) throw this.asymmetry(culprit, swap).at({ words: [...state] });
    }
  }

  private outcomeOf(state: Int32Array, successors: Batch): Outcome | ModelError {
    const { space } = this;
    const { predicates, stepPredicates } = this.checklist;
    successors.count = 0;
    try {
      space.expand(state, 0, successors);
    } catch (error) {
      if (error instanceof ModelError && !(error instanceof SpotCheckError)) return error;
      throw error;
    }
    const truth = [
      ...predicates.map((_, bit) => hasBit(space.expander.truth, bit)),
      ...stepPredicates.map((_, bit) => hasBit(space.steps?.broken ?? [], bit)),
    ];
    return { truth, successors };
  }

  private culpritIn(one: Outcome, other: Outcome, swap: readonly [number, number]): Culprit | undefined {
    const { predicates, stepPredicates } = this.checklist;
    const odd = one.truth.findIndex((value, bit) => value !== other.truth[bit]);
    if (odd >= 0) return [...predicates, ...stepPredicates][odd];
    const { renamings } = this;
    const { words, count, width } = other.successors;
    renamings.catchUp();
    for (let at = 0; at < count * width; at += width) renamings.swap(words.subarray(at), ...swap);
    if (hashOf(one.successors) === hashOf(other.successors)) return undefined;

    // Two actions may mirror each other, so it is enough that some action leads to each successor.
    const [ours, theirs] = [one, other].map(({ successors }) => bindingsBySuccessor(successors));
    const lone = [...ours, ...theirs].find(([successor]) => !ours.has(successor) || !theirs.has(successor));
    const rule = lone && this.space.expander.packing?.rules.all[lone[1]];
    return rule && { owner: `The action ${show(rule.action)}`, site: rule.source.site };
  }

  private asymmetry(culprit: Culprit | ModelError, swap: readonly [number, number]): SpotCheckError {
    const names = swap.map((value) => this.renamings.names[value]);
    const both = names.map((name) => show(name)).join(" and ");
    const advice = `${adviceFor(this.space.expander.packing?.shape as Shape, names)}, or check with --no-symmetry.`;
    if (culprit instanceof ModelError) {
      const problem = `The model does not treat ${both} alike, though they are t.symmetric. ${advice}`;
      return new SpotCheckError("not-symmetric", `${problem}\nWith the two swapped: ${culprit.message}`);
    }
    const problem = `${culprit.owner} does not treat ${both} alike, though they are t.symmetric.`;
    return new SpotCheckError("not-symmetric", `${problem} ${advice}`, culprit.site);
  }
}

interface Culprit {
  readonly owner: string;
  readonly site: Error;
}

function adviceFor(shape: Shape, names: readonly string[]): string {
  const isUnmarked = (part: Shape): boolean => {
    if (part.kind === "struct") return !part.keys && part.fields.some(([name]) => names.includes(name));
    if (part.kind === "set") return !part.of && names.some((name) => part.members.includes(name));
    return part.kind === "enum" && !part.isSymmetric && names.some((name) => part.values.includes(name));
  };
  return [...shapesIn(shape)].some(isUnmarked)
    ? "The schema also has them outside the t.symmetric, where they are not renamed. Use it there too, as in t.record(Node, …)"
    : "Do not name one, order them or take the first. Otherwise use t.enum";
}

/** It ignores their order. */
function hashOf({ words, count, width }: Batch): number {
  let sum = 0;
  for (let state = 0; state < count; state++) {
    let hash = 0;
    for (let word = 0; word < width; word++) hash = scatter((hash ^ words[state * width + word]) + 1);
    sum += hash;
  }
  return sum;
}

function bindingsBySuccessor({ words, bindings, count, width }: Batch): Map<string, number> {
  return new Map(
    Array.from({ length: count }, (_, at) => [words.subarray(at * width, (at + 1) * width).join(), bindings[at]]),
  );
}
