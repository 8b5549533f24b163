import type { Cell } from "../../model/schema/layout.ts";
import type { CallbackTree } from "./trees.ts";

/**
 * Learning an entry costs about this many plain calls, and one more for each bit that it reads. For the first entries, and
 * two for each tree, it is less: V8 has yet to compile the plain calls, and those entries are the likeliest to be of use.
 */
const PRICE = { early: 48, earlyEntries: 4096, late: 512 };
/**
 * The entries that are granted at the start. A watched run also finds mistakes, so a model of few trees has the misses of
 * many states watched. One of very many trees gets an entry for every other.
 */
const GRANT = { least: 256, most: 3072, timesTrees: 12_288 };
/** A call that the cache has spared earns its whole cost, and one that it has not earns this share. */
const MISS_SHARE = 1 / 256;
/** A tree may have this many entries, and one more for so many of its hits or misses. */
const OWN = { entries: 16, hits: 64, misses: 8192, most: 2 ** 15 };
/** Beyond those, the trees have this many between them. */
const COMMON_ENTRIES = 4096;

/**
 * Rations learning, so that it never costs much more than it has saved, and no tree takes what the others have earned. It
 * counts calls rather than time, so that a search learns and checks the same on every run.
 */
export class LearningBudget {
  /** The states visited with the cache. */
  visits = 0;
  /** The calls of rules from the state, and the calls of any kind that the cache could not answer. */
  offered = 0;
  misses = 0;
  /** The calls that were made while the cache was set aside. */
  bypassed = 0;
  private readonly declared: number;
  private spent: number;
  private entries = 0;
  private common = COMMON_ENTRIES;

  constructor(declared: number) {
    this.declared = declared;
    this.spent = -PRICE.early * Math.max(GRANT.least, declared / 2, Math.min(GRANT.most, GRANT.timesTrees / declared));
  }

  get calls(): number {
    return this.visits * this.declared + this.offered;
  }

  /** Whether every miss may still be learned. */
  get isAmple(): boolean {
    return this.spent < 0 && this.common > 0;
  }

  /** Goes on from where another thread's cache had got to. That thread has had the grant. */
  adopt(visits: number, misses: number): void {
    this.visits = visits;
    this.misses = misses;
    this.spent = 0;
  }

  /** Says whether a tree may try to learn one more entry, and if so takes the price. */
  allows(tree: CallbackTree): boolean {
    const { misses, attempts } = tree;
    if (this.spent > this.calls - this.misses + MISS_SHARE * (this.misses + this.bypassed)) return false;
    const own = OWN.entries + Math.max(0, this.visits - misses) / OWN.hits + misses / OWN.misses;
    if (attempts >= OWN.most || (attempts >= own && this.common-- <= 0)) return false;
    tree.attempts++;
    this.spent += this.entries++ < PRICE.earlyEntries + 2 * this.declared ? PRICE.early : PRICE.late;
    return true;
  }

  payFor(reads: readonly Cell[]): void {
    for (const { bits } of reads) this.spent += bits;
  }
}
