import { impure } from "../../model/callbacks.ts";
import { type Callback, isRule, ownerOf, SharedCopy, type Rule, siteOf } from "../../model/schema/calls.ts";
import { readings } from "../../model/purity/chance.ts";
import { SpotCheckError } from "../../model/model-error.ts";
import type { SchemaStepper } from "../../model/schema/stepper.ts";
import type { PlainExpander } from "../expand/plain.ts";
import { type TransitionCache, OFF, ON, UNKNOWN } from "./transition-cache.ts";
import { Batch, fixedArray, setBit } from "../expand/expander.ts";
import { cacheMismatch } from "./mismatch.ts";
import { type Footprint, footprintOf } from "./footprint.ts";

/** A lesson costs tens of direct calls. Rationing them bounds the loss on a function that never repeats itself. */
const VISITS_PER_LESSON = 64;
const OWN_LESSONS = 16;
const SHARED_LESSONS = 4096;
const MOST_LESSONS = 2 ** 15;
/** Whatever the allowance for spot checks, this many of each tree's lessons are examined if they give cause. */
const EXAMINED_LESSONS = 64;

/** Answers what the trees cannot, by running the model's own function, and adds the answer to them or audits it. */
export class MissHandler {
  /** The state being visited. */
  readonly state: Int32Array;
  /** The trees to look up again at the next state, whatever changed. An answer from here holds for one state only. */
  readonly stale: Int32Array;
  /** Whether some function has been run on the state. */
  hasRun = false;
  /** The states visited so far, which the caller counts. */
  visits = 0;
  private readonly rules: SchemaStepper;
  private readonly reading: SharedCopy;
  private readonly forest: TransitionCache;
  /** One for each tree. */
  private readonly callbacks: readonly Callback[];
  private readonly lessons: Int32Array;
  private readonly examined: Int32Array;
  /** For each binding, a patch that holds its latest successor whole. */
  private readonly latest: number[];
  private readonly next: Int32Array;
  /** The state from which each entry was learned, with its tree where a batch would have a binding. */
  private readonly origins: Batch;
  private sharedLessons = SHARED_LESSONS;

  constructor({ width, stepper, predicates }: PlainExpander, forest: TransitionCache) {
    this.state = fixedArray(width);
    this.stale = fixedArray(forest.setWords);
    this.rules = stepper;
    this.reading = new SharedCopy(stepper.calls);
    this.forest = forest;
    this.callbacks = [...predicates, ...stepper.bindings];
    this.lessons = new Int32Array(forest.paths.length);
    this.examined = new Int32Array(forest.paths.length);
    this.latest = stepper.bindings.map(() => forest.newPatch());
    this.next = new Int32Array(width);
    this.origins = new Batch(width);
    this.forget();
  }

  /** The leaf that `tree` would have for the state. Call it when a walk of that tree has just given none. */
  answer(tree: number): number {
    const { forest, state } = this;
    const { checks } = this.rules;
    const callback = this.callbacks[tree];
    const entry = forest.lastEntry;
    setBit(this.stale, tree, true);
    const before = readings.total;
    const leaf = this.run(callback);
    let hasCause = readings.total !== before;
    const isAffordable = checks.earn(1);
    const learns = entry === UNKNOWN && this.mayLearn(tree);
    if (learns) hasCause = this.teach(tree, leaf) || hasCause;
    else if (entry !== UNKNOWN) {
      if (!forest.agree(entry, leaf, state)) this.distrust();
      forest.confirm(tree, state);
    }
    // A watched run that gave no cause needs no spot check.
    const deserves = hasCause || (entry === UNKNOWN && !learns);
    if ((deserves && isAffordable) || (hasCause && this.examined[tree]++ < EXAMINED_LESSONS)) this.examine(callback);
    else if (leaf < ON) checks.noteFiring(callback as Rule, state, 0);
    return leaf;
  }

  /** Call after the last answer about a state. */
  finish(): void {
    this.hasRun = false;
    this.reading.close();
  }

  /** Call when the latest results can no longer be relied on. */
  forget(): void {
    for (let tree = 0; tree < this.lessons.length; tree++) setBit(this.stale, tree, true);
    this.hasRun = false;
  }

  /** Has each entry that it learned audited again at its next use. */
  reopen(): void {
    this.forEachOrigin((tree, origin) => this.forest.reopen(tree, origin));
    this.forest.onReopened();
    this.forget();
  }

  get entries(): number {
    return this.origins.count;
  }

  /**
   * Call when the trees have been wrong. If an entry is now wrong even for the state from which it was learned, the
   * model has changed its mind. Otherwise only the cache is at fault.
   */
  distrust(): never {
    const { forest, state, rules } = this;
    rules.checks.examine(this.callbacks, state, 0);
    this.forEachOrigin((tree, origin) => {
      const callback = this.callbacks[tree];
      state.set(origin);
      this.hasRun = false;
      if (!forest.agree(forest.entryFor(tree, state), this.run(callback), state)) {
        throw impure(ownerOf(callback), siteOf(callback));
      }
    });
    rules.checks.recheck();
    throw cacheMismatch();
  }

  private forEachOrigin(visit: (tree: number, origin: Int32Array) => void): void {
    const { words, bindings, count, width } = this.origins;
    for (let at = 0; at < count; at++) visit(bindings[at], words.subarray(at * width, (at + 1) * width));
  }

  private mayLearn(tree: number): boolean {
    if (this.lessons[tree] >= MOST_LESSONS || !this.forest.hasRoom) return false;
    if (this.lessons[tree] >= OWN_LESSONS + this.visits / VISITS_PER_LESSON && this.sharedLessons-- <= 0) return false;
    this.lessons[tree]++;
    return true;
  }

  private run(callback: Callback): number {
    if (!this.hasRun) this.reading.open(this.state, 0);
    this.hasRun = true;
    if (!this.reading.holds(callback)) return OFF;
    if (!isRule(callback)) return ON;
    this.rules.calls.apply(callback, this.state, 0, this.next, 0);
    this.forest.fillPatch(this.latest[callback.index], this.next);
    return this.latest[callback.index];
  }

  /**
   * Runs the function again, watched, and learns its leaf if that run did just what the plain one did. Says whether it
   * gave cause for a spot check.
   */
  private teach(tree: number, leaf: number): boolean {
    const { state, next, forest, origins } = this;
    const callback = this.callbacks[tree];
    const footprint = footprintOf(this.rules.calls, callback, state);
    const fired = leaf < ON;
    if (!footprint || footprint.holds !== (leaf !== OFF) || (fired && !this.leadsToNext(footprint))) return true;
    const learned = fired ? forest.newPatch() : leaf;
    if (fired) forest.fillPatch(learned, next, footprint.written);
    if (!forest.learn(tree, footprint.reads, state, learned)) this.distrust();
    const to = origins.add(tree);
    origins.words.set(state, to);
    return this.givesCause(footprint);
  }

  private leadsToNext({ successor, written }: Footprint): boolean {
    const { state, next } = this;
    return next.every((word, i) => word === successor[i] && ((word ^ state[i]) & ~written[i]) === 0);
  }

  private givesCause({ objects, missing, storesObject }: Footprint): boolean {
    const { sharing, keyOrders, misreads } = this.rules.checks;
    return (
      storesObject ||
      missing.some(([target, key]) => misreads.isSuspect(target, key)) ||
      objects.some((place) => place.kind === "set" || sharing.involves(place.path) || keyOrders.involves(place))
    );
  }

  /** A step that shares an object leads to a state in which that is surely so, and which may never be run plainly. */
  private examine(callback: Callback): void {
    const { checks } = this.rules;
    if (!checks.examine([callback], this.state, 0) || !isRule(callback)) return;
    try {
      checks.examine(this.callbacks, this.next, 0);
    } catch (error) {
      throw error instanceof SpotCheckError ? error.at({ words: [...this.state], binding: callback.index }) : error;
    }
  }
}
