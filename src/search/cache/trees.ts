import type { Meter } from "../../model/meter.ts";
import { type Callback, type Calls, isRule } from "../../model/schema/calls.ts";
import { isTemplate } from "../../model/schema/rules.ts";
import { Batch, isSameState } from "../expand/batch.ts";
import { fixedArray, setBit } from "../expand/bits.ts";
import type { PlainExpander } from "../expand/plain.ts";
import { OfferLists } from "./offers.ts";
import { surprisesOf } from "./packed-set.ts";
import { adoptOffered, offeredIn, type TreeNotes } from "./snapshot.ts";
import { assignsItsSpreads } from "./spreads.ts";
import { ON, type TransitionCache } from "./transition-cache.ts";

/** What is kept beside one callback's tree. */
export interface CallbackTree {
  /** The predicates are numbered first, and then the rules. */
  readonly number: number;
  /** Where its root is linked. Unless its rule came from the state, that is its number. */
  readonly root: number;
  readonly callback: Callback;
  readonly isTemplate: boolean;
  /** The leaf that holds its latest plain answer whole. */
  readonly latest: number;
  /** How many entries have had a spot check, and how many their queries. The rules of one template share this. */
  readonly examined: { count: number; tests: number };
  /** How many calls it could not answer, and how many entries it has tried to learn. */
  misses: number;
  attempts: number;
  /** How often a rule from the state has been on offer, and how many of its hits have been told to a meter. */
  offered: number;
  toldHits: number;
  hasLearned: boolean;
  /** It no longer has the entries before this one. */
  firstEntry: number;
  /** Its code does more with a set than a stand-in can follow. */
  needsWholeSets: boolean;
  /** Its action may spread an object without reading it. */
  copiesUnread: boolean;
}

const MOST_ORIGIN_WORDS = 2 ** 21;
const FRESH = {
  misses: 0,
  attempts: 0,
  offered: 0,
  toldHits: 0,
  hasLearned: false,
  firstEntry: 0,
  needsWholeSets: false,
};

function freshFor(callback: Callback): typeof FRESH & Pick<CallbackTree, "callback" | "copiesUnread"> {
  return { ...FRESH, callback, copiesUnread: isRule(callback) && assignsItsSpreads(callback.source.run) };
}

/** The trees of a cache: whose each is, where its entries came from, and what they assume. */
export class CallbackTrees {
  /** Those of the predicates and the declared rules. */
  readonly callbacks: readonly Callback[];
  /** The declared trees to look up again at the next state, whatever changed. */
  readonly stale: Int32Array;
  readonly offers = new OfferLists();
  /** The states from which entries were learned. */
  readonly origins: Batch;
  /** For each entry, its tree and the number of its origin. */
  readonly entries: (readonly [tree: CallbackTree, origin: number])[] = [];
  private readonly calls: Calls;
  private readonly cache: TransitionCache;
  private readonly predicates: number;
  private readonly all: CallbackTree[];
  /** The patch of an offered rule is used at once, so they all share one. So is any in a wide model. */
  private readonly offeredPatch: number;
  /** For each absence of slots, the trees that assume it. */
  private readonly assuming = new Map<string, Set<CallbackTree>>();
  private slotsSeen: number;

  constructor({ width, runs: { calls }, predicates, rules }: PlainExpander, cache: TransitionCache) {
    this.calls = calls;
    this.cache = cache;
    this.predicates = predicates.length;
    this.callbacks = [...predicates, ...rules];
    this.stale = fixedArray(cache.readers.setWords);
    this.origins = new Batch(width);
    this.offeredPatch = cache.newPatch();
    const newPatch = (): number => (cache.isWide ? this.offeredPatch : cache.newPatch());
    this.all = this.callbacks.map((callback, number) => {
      const offers = isRule(callback) && isTemplate(callback);
      const latest = offers ? this.offers.newLeaf() : isRule(callback) ? newPatch() : ON;
      return {
        number,
        root: number,
        isTemplate: offers,
        latest,
        examined: { count: 0, tests: 0 },
        ...freshFor(callback),
      };
    });
    this.slotsSeen = calls.slots.all.length;
  }

  at(number: number): CallbackTree {
    return this.all[number] ?? this.plant(number);
  }

  ofRule(rule: number): CallbackTree {
    return this.at(this.predicates + rule);
  }

  markStale(number: number): void {
    if (number < this.callbacks.length) setBit(this.stale, number, true);
  }

  /** Call when a tree has learned an entry from a state. */
  noteEntry(tree: CallbackTree, state: Int32Array, absences: Iterable<string>): void {
    const { assuming, origins } = this;
    tree.hasLearned = true;
    for (const absence of absences) assuming.set(absence, (assuming.get(absence) ?? new Set()).add(tree));
    const { count, width } = origins;
    if (count === 0 || !isSameState(origins.words, (count - 1) * width, state, 0, width)) {
      const to = origins.add(-1);
      origins.words.set(state, to);
    }
    this.entries.push([tree, origins.count - 1]);
    this.cache.isFull ||= origins.count * width > MOST_ORIGIN_WORDS;
  }

  forEachOrigin(visit: (tree: CallbackTree, origin: Int32Array) => void): void {
    const { words, width } = this.origins;
    for (const [at, [tree, origin]] of this.entries.entries()) {
      if (at >= tree.firstEntry) visit(tree, words.subarray(origin * width, (origin + 1) * width));
    }
  }

  empty(tree: CallbackTree): void {
    this.cache.empty(tree.root);
    tree.firstEntry = this.entries.length;
    tree.examined.tests = 0;
    this.markStale(tree.number);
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

  /** Tells a meter of the hits that it has not been told of. A declared tree has been asked at each of the `visits`. */
  tellHits(meter: Meter, visits: number): void {
    for (const tree of this.all) {
      const hits = (tree.number < this.callbacks.length ? visits : tree.offered) - tree.misses;
      meter.tallyOf(tree.callback).cached += hits - tree.toldHits;
      tree.toldHits = hits;
    }
  }

  /** Gives nothing if they cannot cross threads. */
  notes(): TreeNotes | undefined {
    const { slotsSeen, calls, all, offers, assuming } = this;
    const offered = offeredIn(calls);
    if (offered === undefined) return undefined;
    return {
      slotsSeen,
      offered,
      trees: all.map((tree) => [
        tree.root,
        tree.examined.count,
        tree.needsWholeSets,
        tree.copiesUnread,
        tree.hasLearned,
      ]),
      offerLists: offers.lists.map((list) => [...list]),
      assuming: [...assuming].map(([absence, some]) => [absence, [...some].map(({ number }) => number)]),
    };
  }

  /** Takes another thread's notes, before the cache takes its trees. */
  adopt({ slotsSeen, offered, trees, offerLists, assuming }: TreeNotes): void {
    adoptOffered(this.calls, offered);
    for (const [number, [root, count, needsWholeSets, copiesUnread, hasLearned]] of trees.entries()) {
      Object.assign(this.at(number), { root, needsWholeSets, copiesUnread, hasLearned }).examined.count = count;
    }
    for (const [at, list] of offerLists.entries()) this.offers.lists[at] = Int32Array.from(list);
    for (const [absence, numbers] of assuming) this.assuming.set(absence, new Set(numbers.map((n) => this.all[n])));
    this.slotsSeen = slotsSeen;
  }

  /** Gives a tree to each rule from the state, up to this one. */
  private plant(last: number): CallbackTree {
    const { all, predicates, offeredPatch: latest } = this;
    for (let number = all.length; number <= last; number++) {
      const callback = this.calls.rules.all[number - predicates];
      const { examined } = all[predicates + (callback.template as number)];
      all.push({ number, root: this.cache.newRoot(), isTemplate: false, latest, examined, ...freshFor(callback) });
    }
    return all[last];
  }
}
