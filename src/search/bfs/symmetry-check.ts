import { scatter, seeded } from "../../base/random.ts";
import { show } from "../../base/show.ts";
import { ModelError, SpotCheckError } from "../../model/model-error.ts";
import { type Shape, shapesIn } from "../../model/shape.ts";
import type { Checklist } from "../checklist.ts";
import { Batch, isSameState } from "../expand/batch.ts";
import { hasBit } from "../expand/bits.ts";
import type { Renamings } from "../symmetry/renamings.ts";
import type { SearchSpace } from "./space.ts";

/** This many renamed states are expanded for nothing, and after that one for every so many states of the search. */
const FREE_EXPANSIONS = 4096;
const STATES_PER_EXPANSION = 32;

/** A predicate of steps often reads most of both states, so that nearly every step is new to its cache. */
const MOST_NOVEL_STEPS = 1024;

type Swap = readonly [low: number, high: number];

/** All that a state gives. */
interface Outcome {
  /** The predicates of states, and then those of steps. */
  readonly truth: readonly boolean[];
  readonly successors: Batch;
  /** 1 for each successor that is outside a constraint. */
  readonly isOutside: readonly number[];
}

/**
 * Tests that a model treats its symmetric values alike: a renamed state must have the same properties, and the same
 * successors renamed. It tries each swap of two values and one shuffle, on the first states, on the states in which a
 * cache met something new, and on an even sample of the others.
 */
export class SymmetryCheck {
  private readonly space: SearchSpace;
  private readonly checklist: Checklist;
  private readonly renamings: Renamings;
  private readonly swaps: Swap[] = [];
  private readonly random = seeded(1);
  private readonly batches: readonly Batch[];
  private credit = FREE_EXPANSIONS;
  /** For each cache, how many of its origins have had their turn. */
  private originsSeen: number[] = [];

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
    const { width } = this.space.expander;
    const states = this.novelStates();
    const cost = this.swaps.length + 1;
    this.credit += count / STATES_PER_EXPANSION;
    for (let state = count - 1; state >= 0 && this.credit >= cost; state--, this.credit -= cost) {
      states.push(words.slice(at + state * width, at + (state + 1) * width));
    }
    for (const state of states) this.examine(state);
    // What the caches learned from renamed states is no reason to look at those in turn.
    this.originsSeen = this.origins().map((origins) => origins?.count ?? 0);
  }

  /** Throws if the model is not symmetric in this state. */
  examine(state: Int32Array): void {
    const isOutside = this.isOutside(state);
    const expected = isOutside ? undefined : this.outcomeOf(state, this.batches[0]);
    if (expected instanceof ModelError) return;
    const { renamings } = this;
    for (const swaps of [...this.swaps.map((swap) => [swap]), this.shuffle()]) {
      renamings.catchUp();
      const other = state.slice();
      for (const [low, high] of swaps) renamings.swap(other, low, high);
      if (this.isOutside(other) !== isOutside) throw this.asymmetry(this.checklist.constraints[0], swaps);
      if (expected === undefined) continue;
      const outcome = this.outcomeOf(other, this.batches[1]);
      const culprit = outcome instanceof ModelError ? outcome : this.culpritIn(expected, outcome, swaps.toReversed());
      if (culprit) throw this.asymmetry(culprit, swaps).at({ words: [...state] });
    }
  }

  /** A constraint's cache learns from such states too, but no action may run on one. */
  private isOutside(state: Int32Array): boolean {
    const { stepper, packing } = this.space.expander;
    return this.checklist.constraints.length > 0 && stepper.isOutside?.(packing?.codec.unpack(state, 0)) === true;
  }

  private origins(): (Batch | undefined)[] {
    return this.space.caches.map((cache) => cache.origins?.());
  }

  /** A packed step begins with the state before it. */
  private novelStates(): Int32Array[] {
    const { width } = this.space.expander;
    const states: Int32Array[] = [];
    for (const [cache, origins] of this.origins().entries()) {
      const end = Math.min(origins?.count ?? 0, origins?.width === width ? Infinity : MOST_NOVEL_STEPS);
      for (let origin = this.originsSeen[cache] ?? 0; origins && origin < end; origin++) {
        const [at, last] = [origin * origins.width, states.at(-1)];
        if (!last || !isSameState(last, 0, origins.words, at, width)) states.push(origins.words.slice(at, at + width));
      }
    }
    return states;
  }

  private shuffle(): Swap[] {
    const swaps = this.renamings.firstOf.map((first, high): Swap => [first + this.random(high - first + 1), high]);
    return swaps.filter(([low, high]) => low < high);
  }

  private outcomeOf(state: Int32Array, successors: Batch): Outcome | ModelError {
    const { space } = this;
    const { predicates, stepPredicates, constraints } = this.checklist;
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
    const isOutside =
      constraints.length > 0 ? Array.from({ length: successors.count }, (_, at) => space.isOutside[at]) : [];
    return { truth, successors, isOutside };
  }

  /** `back` undoes the renaming that led to `other`. */
  private culpritIn(one: Outcome, other: Outcome, back: readonly Swap[]): Culprit | undefined {
    const { predicates, stepPredicates } = this.checklist;
    const odd = one.truth.findIndex((value, bit) => value !== other.truth[bit]);
    const { renamings } = this;
    const { words, count, width } = other.successors;
    renamings.catchUp();
    for (let at = 0; at < count * width; at += width) {
      for (const [low, high] of back) renamings.swap(words.subarray(at), low, high);
    }
    if (odd < 0 && hashOf(one) === hashOf(other)) return undefined;

    // Two actions may mirror each other, so it is enough that some action leads to each successor.
    const [ours, theirs] = [one, other].map(({ successors }) => positionsIn(successors));
    const rules = this.space.expander.packing?.rules.all ?? [];
    for (const [outcome, own, others] of [
      [one, ours, theirs],
      [other, theirs, ours],
    ] as const) {
      const lone = [...own].find(([successor]) => !others.has(successor));
      const rule = lone && rules[outcome.successors.bindings[lone[1]]];
      if (rule) return { owner: `The action ${show(rule.action)}`, site: rule.source.site };
    }
    if (odd >= 0) return [...predicates, ...stepPredicates][odd];
    const isCutOnce = ([successor, at]: [string, number]): boolean =>
      one.isOutside[at] !== other.isOutside[theirs.get(successor) as number];
    return [...ours].some(isCutOnce) ? this.checklist.constraints[0] : undefined;
  }

  private asymmetry(culprit: Culprit | ModelError, swaps: readonly Swap[]): SpotCheckError {
    const names = [...new Set(swaps.flat())].sort((a, b) => a - b).map((value) => this.renamings.names[value]);
    const all = names.map((name) => show(name)).join(" and ");
    const advice = `${adviceFor(this.space.expander.packing?.shape as Shape, names)}, or check with --no-symmetry.`;
    const problem = `does not treat ${all} alike, though they are t.symmetric. ${advice}`;
    return culprit instanceof ModelError
      ? new SpotCheckError("not-symmetric", `The model ${problem}\nOnce they are renamed: ${culprit.message}`)
      : new SpotCheckError("not-symmetric", `${culprit.owner} ${problem}`, culprit.site);
  }
}

interface Culprit {
  readonly owner: string;
  readonly site: Error;
}

function adviceFor(shape: Shape, names: readonly string[]): string {
  const isUnmarked = (part: Shape): boolean => {
    if (part.kind === "struct")
      return !part.keys && names.every((name) => part.fields.some(([field]) => field === name));
    if (part.kind === "set") return !part.of && names.every((name) => part.members.includes(name));
    return part.kind === "enum" && !part.isSymmetric && names.every((name) => part.values.includes(name));
  };
  return [...shapesIn(shape)].some(isUnmarked)
    ? "The schema also has them outside the t.symmetric, where they are not renamed. Use it there too, as in t.record(Node, …)"
    : "Do not name one, order them or take the first. Otherwise use t.enum";
}

/** Of the successors, in any order. */
function hashOf({ successors: { words, count, width }, isOutside }: Outcome): number {
  let sum = 0;
  for (let state = 0; state < count; state++) {
    let hash = scatter(isOutside[state] ?? 0);
    for (let word = 0; word < width; word++) hash = scatter((hash ^ words[state * width + word]) + 1);
    sum += hash;
  }
  return sum;
}

function positionsIn({ words, count, width }: Batch): Map<string, number> {
  return new Map(Array.from({ length: count }, (_, at) => [words.subarray(at * width, (at + 1) * width).join(), at]));
}
