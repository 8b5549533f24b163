import { impure } from "../../model/callbacks.ts";
import { SpotCheckError } from "../../model/model-error.ts";
import { readings } from "../../model/purity/chance.ts";
import { type Callback, isRule, ownerOf, type Rule, SharedCopy, siteOf } from "../../model/schema/calls.ts";
import type { SchemaStepper } from "../../model/schema/stepper.ts";
import { Batch } from "../expand/batch.ts";
import { fixedArray, setBit } from "../expand/bits.ts";
import type { PlainExpander } from "../expand/plain.ts";
import { type Footprint, footprintOf } from "./footprint.ts";
import { cacheMismatch } from "./mismatch.ts";
import { OFF, ON, type TransitionCache, UNKNOWN } from "./transition-cache.ts";

/** Learning an entry costs tens of plain calls. Rationing that bounds the loss on a function that never repeats itself. */
const VISITS_PER_ENTRY = 64;
const OWN_ENTRIES = 16;
const SHARED_ENTRIES = 4096;
const MOST_ENTRIES = 2 ** 15;
/** Whatever the allowance for spot checks, this many of each tree's entries are examined if they give cause. */
const EXAMINED_ENTRIES = 64;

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
  private readonly stepper: SchemaStepper;
  private readonly reading: SharedCopy;
  private readonly cache: TransitionCache;
  /** One for each tree. */
  private readonly callbacks: readonly Callback[];
  /** For each tree, how many entries it has tried to learn. */
  private readonly attempts: Int32Array;
  private readonly examined: Int32Array;
  /** For each binding, a patch that holds its latest successor whole. */
  private readonly latest: number[];
  private readonly next: Int32Array;
  /** The state from which each entry was learned, with its tree where a batch would have a binding. */
  private readonly origins: Batch;
  private sharedEntries = SHARED_ENTRIES;

  constructor({ width, stepper, predicates }: PlainExpander, cache: TransitionCache) {
    this.state = fixedArray(width);
    this.stale = fixedArray(cache.setWords);
    this.stepper = stepper;
    this.reading = new SharedCopy(stepper.calls);
    this.cache = cache;
    this.callbacks = [...predicates, ...stepper.bindings];
    this.attempts = new Int32Array(cache.paths.length);
    this.examined = new Int32Array(cache.paths.length);
    this.latest = stepper.bindings.map(() => cache.newPatch());
    this.next = new Int32Array(width);
    this.origins = new Batch(width);
    this.forget();
  }

  /** The leaf that `tree` would have for the state. Call it when a walk of that tree has just given none. */
  answer(tree: number): number {
    const { cache, state } = this;
    const { checks } = this.stepper;
    const callback = this.callbacks[tree];
    const entry = cache.lastEntry;
    setBit(this.stale, tree, true);
    const before = readings.total;
    const leaf = this.run(callback);
    let hasCause = readings.total !== before;
    const isAffordable = checks.earn(1);
    const learns = entry === UNKNOWN && this.mayLearn(tree);
    if (learns) hasCause = this.learn(tree, leaf) || hasCause;
    else if (entry !== UNKNOWN) {
      if (!cache.agree(entry, leaf, state)) this.distrust();
      cache.confirm(tree, state);
    }
    // A watched run that gave no cause needs no spot check.
    const deserves = hasCause || (entry === UNKNOWN && !learns);
    if ((deserves && isAffordable) || (hasCause && this.examined[tree]++ < EXAMINED_ENTRIES)) this.examine(callback);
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
    for (let tree = 0; tree < this.attempts.length; tree++) setBit(this.stale, tree, true);
    this.hasRun = false;
  }

  /** Has each entry that it learned audited again at its next use. */
  reopen(): void {
    this.forEachOrigin((tree, origin) => this.cache.reopen(tree, origin));
    this.cache.onReopened();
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
    const { cache, state, stepper } = this;
    stepper.checks.examine(this.callbacks, state, 0);
    this.forEachOrigin((tree, origin) => {
      const callback = this.callbacks[tree];
      state.set(origin);
      this.hasRun = false;
      if (!cache.agree(cache.entryFor(tree, state), this.run(callback), state)) {
        throw impure(ownerOf(callback), siteOf(callback));
      }
    });
    stepper.checks.recheck();
    throw cacheMismatch();
  }

  private forEachOrigin(visit: (tree: number, origin: Int32Array) => void): void {
    const { words, bindings, count, width } = this.origins;
    for (let at = 0; at < count; at++) visit(bindings[at], words.subarray(at * width, (at + 1) * width));
  }

  private mayLearn(tree: number): boolean {
    if (this.attempts[tree] >= MOST_ENTRIES || !this.cache.hasRoom) return false;
    if (this.attempts[tree] >= OWN_ENTRIES + this.visits / VISITS_PER_ENTRY && this.sharedEntries-- <= 0) return false;
    this.attempts[tree]++;
    return true;
  }

  private run(callback: Callback): number {
    if (!this.hasRun) this.reading.open(this.state, 0);
    this.hasRun = true;
    if (!this.reading.holds(callback)) return OFF;
    if (!isRule(callback)) return ON;
    this.stepper.calls.apply(callback, this.state, 0, this.next, 0);
    this.cache.fillPatch(this.latest[callback.index], this.next);
    return this.latest[callback.index];
  }

  /**
   * Runs the function again, watched, and learns its leaf if that run did just what the plain one did. Says whether it
   * gave cause for a spot check.
   */
  private learn(tree: number, leaf: number): boolean {
    const { state, next, cache, origins } = this;
    const callback = this.callbacks[tree];
    const footprint = footprintOf(this.stepper.calls, callback, state);
    const fired = leaf < ON;
    if (!footprint || footprint.holds !== (leaf !== OFF) || (fired && !this.leadsToNext(footprint))) return true;
    const learned = fired ? cache.newPatch() : leaf;
    if (fired) cache.fillPatch(learned, next, footprint.written);
    if (!cache.learn(tree, footprint.reads, state, learned)) this.distrust();
    const to = origins.add(tree);
    origins.words.set(state, to);
    return this.givesCause(footprint);
  }

  private leadsToNext({ successor, written }: Footprint): boolean {
    const { state, next } = this;
    return next.every((word, i) => word === successor[i] && ((word ^ state[i]) & ~written[i]) === 0);
  }

  private givesCause({ objects, missing, storesObject }: Footprint): boolean {
    const { sharing, keyOrders, misreads } = this.stepper.checks;
    return (
      storesObject ||
      missing.some(([target, key]) => misreads.isSuspect(target, key)) ||
      objects.some((place) => place.kind === "set" || sharing.involves(place.path) || keyOrders.involves(place))
    );
  }

  /** A step that shares an object leads to a state in which that is surely so, and which may never be run plainly. */
  private examine(callback: Callback): void {
    const { checks } = this.stepper;
    if (!checks.examine([callback], this.state, 0) || !isRule(callback)) return;
    try {
      checks.examine(this.callbacks, this.next, 0);
    } catch (error) {
      throw error instanceof SpotCheckError ? error.at({ words: [...this.state], binding: callback.index }) : error;
    }
  }
}
