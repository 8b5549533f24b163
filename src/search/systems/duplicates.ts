import { show } from "../../base/show.ts";
import type { Predicate } from "../../model/definition.ts";
import { SpotCheckError } from "../../model/model-error.ts";
import { Allowance } from "../../model/purity/allowance.ts";
import type { Hashed } from "../../model/system/hasher.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import type { StoredStates } from "./states.ts";

/** A state that equals a stored one, and that the search therefore drops. */
interface Duplicate {
  readonly state: unknown;
  /** The stored state's number. */
  readonly number: number;
  /** The hasher's `order` for it. */
  readonly order: number;
  /** How many more steps to follow it for, if its order is the stored state's. */
  readonly reach: number;
}

const FREE_CALLS = 20_000;
/** A duplicate in the same order may still differ in which objects it shares. Some of those are followed for a few steps. */
const SAMPLE = { perLabel: 64, thenEvery: 2048, reach: 3 };
/** While few states wait, each may have a duplicate for every other order of four members. */
const MOST_WAITING = { states: 4000, each: 3, fewStates: 500, eachOfFew: 24 };
const MOST_REMEMBERED = 100_000;

/**
 * Checks that a dropped state behaves as the stored one does. A difference in order or in sharing may show only some
 * steps later, so a duplicate's successors are duplicates in turn. It tests only states that a run really reaches.
 */
export class DuplicateCheck {
  private readonly stepper: SystemStepper;
  private readonly predicates: readonly Predicate[];
  private readonly states: StoredStates;
  private readonly allowance = new Allowance(FREE_CALLS);
  /** For each label, how often it has led to a duplicate in the same order. */
  private readonly repeats: number[] = [];
  /** The duplicates of states that have yet to be expanded, which is when it is known whether they deserve a look. */
  private readonly waiting = new Map<number, Duplicate[]>();
  private readonly due: Duplicate[] = [];
  private readonly compared = new Set<string>();
  private expanded = 0;
  /** The states that this thread last stepped over, which other threads had taken. */
  private skipped = { from: 0, to: 0 };

  constructor(stepper: SystemStepper, predicates: readonly Predicate[], states: StoredStates) {
    this.stepper = stepper;
    this.predicates = predicates;
    this.states = states;
  }

  /** Call with each state that is dropped. */
  noteDropped(state: unknown, number: number, order: number, binding: number): void {
    if (order === this.states.orderOf(number)) {
      const repeats = this.repeats[binding + 1] ?? 0;
      this.repeats[binding + 1] = repeats + 1;
      if (repeats >= SAMPLE.perLabel && repeats % SAMPLE.thenEvery !== 0) return;
    }
    this.offer({ state, number, order, reach: SAMPLE.reach });
  }

  /** Call after a state is expanded. Its duplicates are compared whatever the allowance if it took a label that is new. */
  noteExpanded(number: number, isNovel: boolean): void {
    const { allowance, due, skipped, waiting } = this;
    if (number > this.expanded) {
      this.skipped = { from: this.expanded, to: number };
      for (let other = skipped.from; other < skipped.to && waiting.size > 0; other++) {
        if (waiting.has(other)) this.release(other, this.states.isNovel(other));
      }
    }
    this.expanded = Math.max(this.expanded, number + 1);
    allowance.earn(1);
    this.release(number, isNovel);
    for (let duplicate = due.pop(); duplicate; duplicate = due.pop()) if (allowance.isOpen) this.compare(duplicate);
  }

  private release(number: number, isNovel: boolean): void {
    const { allowance, waiting } = this;
    if (isNovel) allowance.renew();
    const duplicates = waiting.get(number);
    if (duplicates === undefined) return;
    waiting.delete(number);
    for (const duplicate of duplicates) if (isNovel || allowance.isOpen) this.compare(duplicate);
  }

  private offer(duplicate: Duplicate): void {
    const { number, order } = duplicate;
    if (number < this.expanded) {
      this.due.push(duplicate);
      return;
    }
    const others = this.waiting.get(number);
    if (others === undefined) {
      if (this.waiting.size < MOST_WAITING.states) this.waiting.set(number, [duplicate]);
      return;
    }
    const most = this.waiting.size < MOST_WAITING.fewStates ? MOST_WAITING.eachOfFew : MOST_WAITING.each;
    if (others.length < most && others.every((other) => other.order !== order)) others.push(duplicate);
  }

  private compare(duplicate: Duplicate): void {
    const { stepper, states, compared } = this;
    const key = `${duplicate.number} ${duplicate.order}`;
    if (compared.size === MOST_REMEMBERED) compared.clear();
    if (compared.size === compared.add(key).size) return;
    const began = performance.now();
    const stored = states.at(duplicate.number);
    for (const predicate of [undefined, ...this.predicates]) {
      const trial = stepper.trialOf(stored, predicate);
      const expected = trial.run();
      const outcome = stepper
        .trialOf(duplicate.state, predicate, (next, hash) => this.follow(next, hash, duplicate))
        .run();
      if (outcome === expected) continue;
      stepper.determinism.repeat(trial, expected);
      const isReordered = duplicate.order !== states.orderOf(duplicate.number);
      throw (isReordered ? dependsOnOrder : dependsOnIdentity)(
        trial.blame(expected, outcome),
        trial.site,
        stored,
        duplicate.state,
      );
    }
    this.allowance.spend(2, performance.now() - began);
  }

  private follow(state: unknown, { a, b, order }: Hashed, parent: Duplicate): void {
    const number = this.states.recordedAt(a, b);
    if (number < 0 || (order === this.states.orderOf(number) && parent.reach <= 0)) return;
    this.offer({ state, number, order, reach: parent.reach - 1 });
  }
}

export function dependsOnOrder(owner: string, site: Error, state: unknown, duplicate: unknown): SpotCheckError {
  const problem = `${owner} gave different results for ${show(state)} and ${show(duplicate)}, which count as one state.`;
  const advice = "The order of keys, of a Set and of a Map is ignored. Where order matters, use an array.";
  return new SpotCheckError("order-dependent", `${problem} ${advice}`, site);
}

function dependsOnIdentity(owner: string, site: Error, state: unknown): SpotCheckError {
  const problem = `${owner} gave different results for two copies of ${show(state)}, which count as one state.`;
  const advice = "A state does not keep the identity of objects, so compare an id, an index or the fields instead.";
  return new SpotCheckError("identity-dependent", `${problem} ${advice}`, site);
}
