import { impure } from "../../model/callbacks.ts";
import { SpotCheckError } from "../../model/model-error.ts";
import { readings } from "../../model/purity/chance.ts";
import { type Callback, type Calls, isRule, ownerOf, SharedCopy, siteOf } from "../../model/schema/calls.ts";
import type { SpotChecks } from "../../model/schema/checks/spot-checks.ts";
import { mayMeetTwin } from "../../model/schema/checks/twins.ts";
import { isTemplate, type Rule } from "../../model/schema/rules.ts";
import { Batch } from "../expand/batch.ts";
import { fixedArray, setBit } from "../expand/bits.ts";
import type { PlainExpander } from "../expand/plain.ts";
import { footprintOf } from "./footprint.ts";
import { cacheMismatch } from "./mismatch.ts";
import { OfferLists } from "./offers.ts";
import { surprisesOf } from "./packed-set.ts";
import { adoptOffered, offeredIn, type TreeNotes } from "./snapshot.ts";
import { OFF, ON, type TransitionCache, UNKNOWN } from "./transition-cache.ts";
import type { Footprint } from "./watched-state.ts";

/** Learning an entry costs tens of plain calls. Rationing that bounds the loss on a function that never repeats itself. */
const VISITS_PER_ENTRY = 64;
const OWN_ENTRIES = 16;
const SHARED_ENTRIES = 4096;
const MOST_ENTRIES = 2 ** 15;
/** Whatever the allowance for spot checks, this many of each tree's entries are examined if they give cause. */
const EXAMINED_ENTRIES = 64;

/** What is kept beside one callback's tree. */
interface Tree {
  /** The predicates are numbered first, and then the rules. */
  readonly number: number;
  /** Where its root is linked. Unless its rule came from the state, that is its number. */
  readonly root: number;
  readonly callback: Callback;
  readonly isTemplate: boolean;
  /** The leaf that holds its latest plain answer whole. */
  readonly latest: number;
  /** Shared by the rules of one template. */
  readonly examined: { count: number; tests: number };
  /** How many entries it has tried to learn. */
  attempts: number;
  hasLearned: boolean;
  /** The origins before this one are of entries that it no longer has. */
  firstOrigin: number;
  /** Its code does more with a set than a stand-in can follow. */
  needsWholeSets: boolean;
}

/** Answers what the trees cannot, by running the model's own function, and adds the answer to them or audits it. */
export class MissHandler {
  /** The state being visited. */
  readonly state: Int32Array;
  /** The trees to look up again at the next state, whatever changed. An answer from here holds for one state only. */
  readonly stale: Int32Array;
  readonly offers = new OfferLists();
  /** The state from which each entry was learned, with its tree where a batch would have a binding. */
  readonly origins: Batch;
  /** Whether some function has been run on the state. */
  hasRun = false;
  /** The states visited so far, which the caller counts. */
  visits = 0;
  /** How long it has taken to learn entries and to examine them. */
  milliseconds = 0;
  private readonly calls: Calls;
  private readonly checks: SpotChecks;
  private readonly reading: SharedCopy;
  private readonly cache: TransitionCache;
  private readonly predicates: number;
  /** Those of the predicates and the declared rules. */
  private readonly callbacks: readonly Callback[];
  private readonly trees: Tree[];
  /** The patch of an offered rule is used at once, so they all share one. */
  private readonly offeredPatch: number;
  /** For each absence of slots, the trees that assume it. */
  private readonly assuming = new Map<string, Set<Tree>>();
  private slotsSeen: number;
  private readonly next: Int32Array;
  private sharedEntries = SHARED_ENTRIES;

  constructor({ width, runs: { calls, checks }, predicates, rules }: PlainExpander, cache: TransitionCache) {
    this.state = fixedArray(width);
    this.stale = fixedArray(cache.setWords);
    this.calls = calls;
    this.checks = checks;
    this.reading = new SharedCopy(calls);
    this.cache = cache;
    this.predicates = predicates.length;
    this.callbacks = [...predicates, ...rules];
    this.trees = this.callbacks.map((callback, number) => {
      const offers = isRule(callback) && isTemplate(callback);
      const latest = offers ? this.offers.newLeaf() : isRule(callback) ? cache.newPatch() : ON;
      return newTree({ number, root: number, callback, isTemplate: offers, latest, examined: { count: 0, tests: 0 } });
    });
    this.offeredPatch = cache.newPatch();
    this.slotsSeen = calls.slots.all.length;
    this.next = new Int32Array(width);
    this.origins = new Batch(width);
    this.forget();
  }

  /** The leaf of a rule that is on offer in the state. */
  leafOf(rule: number): number {
    const number = this.predicates + rule;
    const leaf = this.cache.walk((this.trees[number] ?? this.plant(number)).root, this.state);
    return leaf === UNKNOWN ? this.answer(number) : leaf;
  }

  /** The leaf that a tree would have for the state. Call it when a walk of that tree has just given none. */
  answer(number: number): number {
    const { cache, checks, state } = this;
    const tree = this.trees[number];
    const entry = cache.lastEntry;
    this.markStale(tree);
    const before = readings.total;
    const leaf = this.run(tree);
    this.heedNewSlots();
    let hasCause = readings.total !== before;
    const isAffordable = checks.earn(1);
    const learns = entry === UNKNOWN && this.mayLearn(tree);
    const began = learns ? performance.now() : 0;
    const footprint = learns ? this.learn(tree, leaf) : undefined;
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

  /** Empties each tree that would have met one of the slots that are new. Call it before a state can have their bits. */
  heedNewSlots(): void {
    const { all } = this.calls.slots;
    for (; this.slotsSeen < all.length; this.slotsSeen++) {
      for (const absence of surprisesOf(all[this.slotsSeen])) {
        for (const tree of this.assuming.get(absence) ?? []) this.empty(tree);
        this.assuming.delete(absence);
      }
    }
  }

  /** Gives nothing if they cannot cross threads. */
  notes(): TreeNotes | undefined {
    const { visits, slotsSeen, calls, trees, offers, assuming } = this;
    const offered = offeredIn(calls);
    return (
      offered && {
        ...{ visits, slotsSeen, offered },
        trees: trees.map(({ root, examined, needsWholeSets, hasLearned }) => [
          root,
          examined.count,
          needsWholeSets,
          hasLearned,
        ]),
        offerLists: offers.lists.map((list) => [...list]),
        assuming: [...assuming].map(([absence, some]) => [absence, [...some].map(({ number }) => number)]),
      }
    );
  }

  /** Takes another thread's notes, before the cache takes its trees. */
  adopt({ visits, slotsSeen, offered, trees, offerLists, assuming }: TreeNotes): void {
    adoptOffered(this.calls, offered);
    this.plant(trees.length - 1);
    for (const [number, [root, count, needsWholeSets, hasLearned]] of trees.entries()) {
      Object.assign(this.trees[number], { root, needsWholeSets, hasLearned }).examined.count = count;
    }
    for (const [at, list] of offerLists.entries()) this.offers.lists[at] = Int32Array.from(list);
    for (const [absence, numbers] of assuming)
      this.assuming.set(absence, new Set(numbers.map((number) => this.trees[number])));
    this.visits = visits;
    this.slotsSeen = slotsSeen;
  }

  /** Call after the last answer about a state. */
  finish(): void {
    this.hasRun = false;
    this.reading.close();
  }

  /** Call when the latest results can no longer be relied on. */
  forget(): void {
    for (let tree = 0; tree < this.callbacks.length; tree++) setBit(this.stale, tree, true);
    this.hasRun = false;
  }

  /** Has each entry that it learned audited again at its next use. */
  reopen(): void {
    this.forEachOrigin((tree, origin) => this.cache.reopen(tree.root, origin));
    this.cache.onReopened();
    this.forget();
  }

  /**
   * Call when the trees have been wrong. If an entry is now wrong even for the state from which it was learned, the
   * model has changed its mind. Otherwise only the cache is at fault.
   */
  distrust(): never {
    const { cache, state, checks } = this;
    checks.examine(this.callbacks, state, 0);
    this.forEachOrigin((tree, origin) => {
      state.set(origin);
      this.hasRun = false;
      if (this.agree(tree, cache.entryFor(tree.root, state), this.run(tree))) return;
      throw impure(ownerOf(tree.callback), siteOf(tree.callback));
    });
    checks.recheck();
    throw cacheMismatch();
  }

  private plant(number: number): Tree {
    for (const { trees, predicates } = this; trees.length <= number; ) {
      const callback = this.calls.rules.all[trees.length - predicates];
      const { examined } = trees[predicates + (callback.template as number)];
      const root = this.cache.newRoot();
      trees.push(
        newTree({ number: trees.length, root, callback, isTemplate: false, latest: this.offeredPatch, examined }),
      );
    }
    return this.trees[number];
  }

  private markStale({ number }: Tree): void {
    if (number < this.callbacks.length) setBit(this.stale, number, true);
  }

  private empty(tree: Tree): void {
    this.cache.empty(tree.root);
    tree.firstOrigin = this.origins.count;
    tree.examined.tests = 0;
    this.markStale(tree);
  }

  private forEachOrigin(visit: (tree: Tree, origin: Int32Array) => void): void {
    const { words, bindings, count, width } = this.origins;
    for (let at = 0; at < count; at++) {
      const tree = this.trees[bindings[at]];
      if (at >= tree.firstOrigin) visit(tree, words.subarray(at * width, (at + 1) * width));
    }
  }

  private mayLearn(tree: Tree): boolean {
    if (tree.attempts >= MOST_ENTRIES || !this.cache.hasRoom) return false;
    if (tree.attempts >= OWN_ENTRIES + this.visits / VISITS_PER_ENTRY && this.sharedEntries-- <= 0) return false;
    tree.attempts++;
    return true;
  }

  private run({ callback, isTemplate, latest }: Tree): number {
    const { reading } = this;
    if (!this.hasRun) reading.open(this.state, 0);
    this.hasRun = true;
    if (isTemplate)
      return this.offers.fill(
        latest,
        reading.offeredBy(callback as Rule).map((rule) => ({ rule })),
      );
    if (!reading.holds(callback)) return OFF;
    if (!isRule(callback)) return ON;
    this.calls.apply(callback, this.state, 0, this.next, 0);
    this.cache.fillPatch(latest, this.next);
    return latest;
  }

  /** Whether two of a tree's leaves mean the same for the state. */
  private agree({ isTemplate }: Tree, one: number, other: number): boolean {
    const { offers, state } = this;
    if (!isTemplate) return this.cache.agree(one, other, state);
    return String(offers.offeredAt(one, state)) === String(offers.offeredAt(other, state));
  }

  /**
   * Runs the function again, watched, and learns its leaf if that run did just what the plain one did. Gives the
   * footprint that it learned from.
   */
  private learn(tree: Tree, leaf: number): Footprint | undefined {
    const { state, cache, origins } = this;
    let footprint = footprintOf(this.calls, tree.callback, state, tree.needsWholeSets);
    let learned = this.leafFrom(tree, footprint, leaf);
    if (learned === UNKNOWN && !tree.needsWholeSets && footprint.objects.some(isSet)) {
      // A test that does more than answer has been run on members that were not there. So may earlier ones have.
      const wasMisled = footprint.speculations.length > 0 && !footprint.isSpoiled && tree.hasLearned;
      footprint = footprintOf(this.calls, tree.callback, state, true);
      learned = this.leafFrom(tree, footprint, leaf);
      if (learned !== UNKNOWN && wasMisled) this.distrust();
      tree.needsWholeSets = true;
      this.empty(tree);
    }
    if (learned === UNKNOWN) return undefined;
    if (!cache.learn(tree.root, footprint.reads, state, learned)) this.distrust();
    tree.hasLearned = true;
    for (const absence of footprint.absences)
      this.assuming.set(absence, (this.assuming.get(absence) ?? new Set()).add(tree));
    const to = origins.add(tree.number);
    origins.words.set(state, to);
    return footprint;
  }

  /** The leaf that a watched run gives, or UNKNOWN unless that agrees with the plain run's. */
  private leafFrom(tree: Tree, footprint: Footprint, plain: number): number {
    const { state, next, cache, offers } = this;
    const { isSpoiled, holds, successor, written } = footprint;
    if (isSpoiled) return UNKNOWN;
    if (tree.isTemplate) {
      const leaf = offers.fill(offers.newLeaf(), footprint.offers);
      return this.agree(tree, leaf, plain) ? leaf : UNKNOWN;
    }
    if (holds !== (plain !== OFF)) return UNKNOWN;
    if (plain >= ON) return plain;
    if (!next.every((word, i) => word === successor[i] && ((word ^ state[i]) & ~written[i]) === 0)) return UNKNOWN;
    const patch = cache.newPatch();
    cache.fillPatch(patch, next, written);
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
      checks.examine(this.callbacks, this.next, 0);
    } catch (error) {
      throw error instanceof SpotCheckError ? error.at({ words: [...this.state], binding: callback.index }) : error;
    }
  }
}

function newTree(parts: Omit<Tree, "attempts" | "hasLearned" | "firstOrigin" | "needsWholeSets">): Tree {
  return { ...parts, attempts: 0, hasLearned: false, firstOrigin: 0, needsWholeSets: false };
}

function isSet({ kind }: Footprint["objects"][number]): boolean {
  return kind === "set" || kind === "collection";
}
