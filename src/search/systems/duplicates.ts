import { show } from "../../base/show.ts";
import type { Predicate } from "../../model/definition.ts";
import { SpotCheckError } from "../../model/model-error.ts";
import { Allowance } from "../../model/purity/allowance.ts";
import type { Hashed } from "../../model/system/hasher.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import type { FoundState, StoredStates } from "./states.ts";
import { type Duplicate, WaitingDuplicates } from "./waiting.ts";

const FREE_CALLS = 20_000;
/** A duplicate in the same order may still differ in which objects it shares. Some of those are followed for a few steps. */
const SAMPLE = { perLabel: 64, thenEvery: 2048, reach: 3 };
/**
 * How many duplicates a state may have waiting, by how far it is from the head of the queue. A near one may have one for every
 * other order of four members. Of the far ones, only some may have any.
 */
const MOST_WAITING = { near: 500, eachNear: 24, far: 20_000, each: 3, oneFarIn: 16 };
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
  private readonly waiting: WaitingDuplicates;
  private readonly due: Duplicate[] = [];
  private readonly compared = new Set<string>();
  private expanded = 0;

  constructor(stepper: SystemStepper, predicates: readonly Predicate[], states: StoredStates) {
    this.stepper = stepper;
    this.predicates = predicates;
    this.states = states;
    this.waiting = new WaitingDuplicates(states.store, states.heap);
  }

  /** Call with each successor of the open state that is dropped, and the number of the state that it equals. */
  noteDropped({ binding, position, order }: FoundState, number: number): void {
    if (order === this.states.orderOf(number)) {
      const repeats = this.repeats[binding + 1] ?? 0;
      this.repeats[binding + 1] = repeats + 1;
      if (repeats >= SAMPLE.perLabel && repeats % SAMPLE.thenEvery !== 0) return;
    }
    this.offer({ parent: this.states.openRecord, position, number, order, reach: SAMPLE.reach });
  }

  /**
   * Call after a state is expanded. Its duplicates are compared whatever the allowance if it took a label that is new.
   * It may open other states.
   */
  noteExpanded(number: number, isNovel: boolean): void {
    const { allowance, due } = this;
    this.expanded = Math.max(this.expanded, number + 1);
    allowance.earn(1);
    if (isNovel) allowance.renew();
    for (const duplicate of this.waiting.close(number)) if (isNovel || allowance.isOpen) this.compare(duplicate);
    for (let duplicate = due.pop(); duplicate; duplicate = due.pop()) if (allowance.isOpen) this.compare(duplicate);
  }

  private offer(duplicate: Duplicate): void {
    const { near, eachNear, far, each, oneFarIn } = MOST_WAITING;
    const distance = duplicate.number - this.expanded;
    const most = distance < near ? eachNear : distance < far ? each : Number(duplicate.number % oneFarIn === 0);
    if (distance < 0 || (most > 0 && !this.waiting.add(duplicate, most))) this.due.push(duplicate);
  }

  private compare(duplicate: Duplicate): void {
    const { stepper, states, compared } = this;
    const { number, order, reach } = duplicate;
    if (compared.size === MOST_REMEMBERED) compared.clear();
    const key = `${number} ${order}`;
    if (compared.size === compared.add(key).size) return;
    const began = performance.now();
    const dropped = states.revive(duplicate);
    if (dropped === undefined || states.numberAt(dropped.a, dropped.b) !== number) return;
    const stored = states.at(number);
    const follow = (position: number, { a, b, order }: Hashed): void => {
      const number = states.numberAt(a, b);
      // Its successors are not stored while a save is audited, or at a limit. It must then have another turn.
      if (states.recordOf(number) === 0) compared.delete(key);
      else if (order !== states.orderOf(number) || reach > 0)
        this.offer({ parent: dropped.record, position, number, order, reach: reach - 1 });
    };
    for (const predicate of [undefined, ...this.predicates]) {
      const trial = stepper.trialOf(stored, predicate);
      const expected = trial.run();
      const outcome = stepper.trialOf(dropped.state, predicate, follow).run();
      if (outcome === expected) continue;
      stepper.determinism.repeat(trial, expected);
      const fault = order === states.orderOf(number) ? dependsOnIdentity : dependsOnOrder;
      throw fault(trial.blame(expected, outcome), trial.site, stored, dropped.state);
    }
    this.allowance.spend(3, performance.now() - began);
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
