import { impure } from "../../model/callbacks.ts";
import { SpotCheckError } from "../../model/model-error.ts";
import { readings } from "../../model/purity/chance.ts";
import { type Callback, type Calls, isRule, ownerOf, SharedCopy, siteOf } from "../../model/schema/calls.ts";
import type { SpotChecks } from "../../model/schema/checks/spot-checks.ts";
import { mayMeetTwin } from "../../model/schema/checks/twins.ts";
import type { Rule } from "../../model/schema/rules.ts";
import { fixedArray } from "../expand/bits.ts";
import type { PlainExpander } from "../expand/plain.ts";
import type { LearningBudget } from "./budget.ts";
import { footprintOf } from "./footprint.ts";
import { cacheMismatch } from "./mismatch.ts";
import { OFF, ON, type TransitionCache, UNKNOWN } from "./transition-cache.ts";
import { type CallbackTree, CallbackTrees } from "./trees.ts";
import { type Footprint, noteReads } from "./usage.ts";

/** Whatever the allowance for spot checks, this many of each tree's entries are examined if they give cause. */
const EXAMINED_ENTRIES = 64;

/** Answers what the trees cannot, by running the model's own function, and adds the answer to them or audits it. */
export class MissHandler {
  /** The state being visited. */
  readonly state: Int32Array;
  readonly trees: CallbackTrees;
  /** Whether some function has been run on the state. */
  hasRun = false;
  readonly budget: LearningBudget;
  /** How long it has taken to learn entries and to examine them. */
  milliseconds = 0;
  private readonly calls: Calls;
  private readonly checks: SpotChecks;
  private readonly reading: SharedCopy;
  private readonly cache: TransitionCache;
  private readonly next: Int32Array;
  private readonly written: Int32Array;

  constructor(plain: PlainExpander, cache: TransitionCache, budget: LearningBudget) {
    const { calls, checks } = plain.runs;
    this.state = fixedArray(plain.width);
    this.trees = new CallbackTrees(plain, cache);
    this.calls = calls;
    this.checks = checks;
    this.reading = new SharedCopy(calls);
    this.cache = cache;
    this.budget = budget;
    this.next = new Int32Array(plain.width);
    this.written = new Int32Array(plain.width);
    this.forget();
  }

  /** The leaf of a rule that is on offer in the state. */
  leafOf(rule: number): number {
    const tree = this.trees.ofRule(rule);
    const { root, number } = tree;
    tree.offered++;
    this.budget.offered++;
    const leaf = this.cache.walk(root, this.state);
    return leaf === UNKNOWN ? this.answer(number) : leaf;
  }

  /** The leaf that a tree would have for the state. Call it when a walk of that tree has just given none. */
  answer(number: number): number {
    const { cache, checks, state } = this;
    const { meter } = this.calls;
    const tree = this.trees.at(number);
    const entry = cache.lastEntry;
    // An answer from here holds for one state only.
    this.trees.markStale(number);
    tree.misses++;
    this.budget.misses++;
    const before = readings.total;
    const leaf = this.run(tree);
    this.trees.heedNewSlots();
    let hasCause = readings.total !== before;
    const isAffordable = checks.earn(1);
    const learns = entry === UNKNOWN && !cache.isFull && this.budget.allows(tree);
    const began = learns ? performance.now() : 0;
    const since = meter?.now() ?? 0;
    const footprint = learns ? this.learn(tree, leaf) : undefined;
    if (meter) {
      if (learns) meter.did("learning", since);
      const unlearned = learns ? "unwatchable" : "varied";
      const reason = entry !== UNKNOWN ? "audited" : footprint ? "learned" : cache.isFull ? "full" : unlearned;
      meter.count(tree.callback, reason);
      if (footprint) noteReads(meter.tallyOf(tree.callback), this.calls.codec.root, footprint);
    }
    if (footprint && footprint.speculations.length > 0 && tree.examined.tests++ < EXAMINED_ENTRIES) {
      checks.examineTests(tree.callback, footprint.speculations, state);
    }
    if (learns) hasCause ||= !footprint || this.givesCause(footprint);
    else if (entry !== UNKNOWN) {
      if (!this.agree(tree, entry, leaf)) this.distrust();
      cache.confirm(tree.root, state);
    }
    // A watched run that gave no cause needs no spot check.
    const deserves = hasCause || (entry === UNKNOWN && !learns);
    if ((deserves && isAffordable) || (hasCause && tree.examined.count++ < EXAMINED_ENTRIES))
      this.examine(tree.callback, footprint);
    else if (leaf < ON && !tree.isTemplate) checks.noteFiring(tree.callback as Rule, state, 0);
    if (learns) this.milliseconds += performance.now() - began;
    return leaf;
  }

  /** Call after the last answer about a state. */
  finish(): void {
    this.hasRun = false;
    this.reading.close();
  }

  /** Call when the latest results can no longer be relied on. */
  forget(): void {
    for (let tree = 0; tree < this.trees.callbacks.length; tree++) this.trees.markStale(tree);
    this.hasRun = false;
  }

  /** Has each entry that it learned audited again at its next use. */
  reopen(): void {
    this.trees.forEachOrigin((tree, origin) => this.cache.reopen(tree.root, origin));
    this.forget();
  }

  /**
   * Call when the trees have been wrong. If an entry is now wrong even for the state from which it was learned, the
   * model has changed its mind. Otherwise only the cache is at fault.
   */
  distrust(): never {
    const { cache, state, checks } = this;
    checks.examine(this.trees.callbacks, state, 0);
    this.trees.forEachOrigin((tree, origin) => {
      state.set(origin);
      this.hasRun = false;
      if (this.agree(tree, cache.entryFor(tree.root, state), this.run(tree))) return;
      throw impure(ownerOf(tree.callback), siteOf(tree.callback));
    });
    checks.recheck();
    throw cacheMismatch();
  }

  private run(tree: CallbackTree): number {
    const { meter } = this.calls;
    if (!this.hasRun) this.reading.open(this.state, 0);
    this.hasRun = true;
    const since = meter?.now() ?? 0;
    const leaf = this.plainLeaf(tree);
    meter?.ran(tree.callback, since);
    return leaf;
  }

  private plainLeaf({ callback, isTemplate, latest }: CallbackTree): number {
    const { reading } = this;
    if (isTemplate)
      return this.trees.offers.fill(
        latest,
        reading.offeredBy(callback as Rule).map((rule) => ({ rule })),
      );
    if (!reading.holds(callback)) return OFF;
    if (!isRule(callback)) return ON;
    this.calls.apply(callback, this.state, 0, this.next, 0);
    const { state, next, written } = this;
    for (let word = 0; word < next.length; word++) written[word] = state[word] ^ next[word];
    this.cache.patches.fill(latest, next, written);
    return latest;
  }

  /** Whether two of a tree's leaves mean the same for the state. */
  private agree({ isTemplate }: CallbackTree, one: number, other: number): boolean {
    const { state } = this;
    const { offers } = this.trees;
    if (!isTemplate) return this.cache.agree(one, other, state);
    return String(offers.offeredAt(one, state)) === String(offers.offeredAt(other, state));
  }

  /**
   * Runs the function again, watched, and learns its leaf if that run did just what the plain one did. Gives the
   * footprint that it learned from.
   */
  private learn(tree: CallbackTree, leaf: number): Footprint | undefined {
    const { state, cache } = this;
    const { callback } = tree;
    const watch = (wholeSets: boolean): Footprint => {
      const spreader = tree.copiesUnread ? (callback as Rule).source.run : undefined;
      return footprintOf(this.calls, callback, state, { wholeSets, spreader });
    };
    let footprint = watch(tree.needsWholeSets);
    let learned = this.leafFrom(tree, footprint, leaf);
    if (learned === UNKNOWN && !cache.isFull && tree.copiesUnread) {
      tree.copiesUnread = false;
      this.trees.empty(tree);
      return this.learn(tree, leaf);
    }
    if (learned === UNKNOWN && !cache.isFull && !tree.needsWholeSets && footprint.objects.some(isSet)) {
      // A test that does more than answer has been run on members that were not there. So may earlier ones have.
      const wasMisled = footprint.speculations.length > 0 && !footprint.isSpoiled && tree.hasLearned;
      footprint = watch(true);
      learned = this.leafFrom(tree, footprint, leaf);
      if (learned !== UNKNOWN && wasMisled) this.distrust();
      tree.needsWholeSets = true;
      this.trees.empty(tree);
    }
    this.budget.payFor(footprint.reads);
    if (learned === UNKNOWN) return undefined;
    if (!cache.learn(tree.root, footprint.reads, state, learned)) this.distrust();
    this.trees.noteEntry(tree, state, footprint.absences);
    return footprint;
  }

  /** The leaf that a watched run gives, or UNKNOWN unless that agrees with the plain run's. */
  private leafFrom(tree: CallbackTree, footprint: Footprint, plain: number): number {
    const { state, next, cache } = this;
    const { offers } = this.trees;
    const { isSpoiled, holds, successor, reads, written } = footprint;
    if (isSpoiled || !cache.hasRoomFor(reads, written)) return UNKNOWN;
    if (tree.isTemplate) {
      const leaf = offers.fill(offers.newLeaf(), footprint.offers);
      return this.agree(tree, leaf, plain) ? leaf : UNKNOWN;
    }
    if (holds !== (plain !== OFF)) return UNKNOWN;
    if (plain >= ON) return plain;
    if (!next.every((word, i) => word === successor[i] && ((word ^ state[i]) & ~written[i]) === 0)) return UNKNOWN;
    const patch = cache.newPatch(written);
    cache.patches.fill(patch, next, written);
    return patch;
  }

  private givesCause({ objects, missing, storesObject, hasOrder, speculations }: Footprint): boolean {
    const { sharing, keyOrders, misreads } = this.checks;
    return (
      storesObject ||
      hasOrder ||
      mayMeetTwin(objects, speculations) ||
      missing.some(([target, key]) => misreads.isSuspect(target, key)) ||
      objects.some((place) => sharing.involves(place.path) || keyOrders.involves(place))
    );
  }

  /** A step that shares an object leads to a state in which that is surely so, and which may never be run plainly. */
  private examine(callback: Callback, focus: Footprint | undefined): void {
    const { checks } = this;
    if (!checks.examine([callback], this.state, 0, { focus }) || !isRule(callback)) return;
    try {
      checks.examine(this.trees.callbacks, this.next, 0);
    } catch (error) {
      throw error instanceof SpotCheckError ? error.at({ words: [...this.state], binding: callback.index }) : error;
    }
  }
}

function isSet({ kind }: Footprint["objects"][number]): boolean {
  return kind === "set" || kind === "collection";
}
