import type { Meter, MissReason } from "../../model/meter.ts";
import { isTemplate } from "../../model/schema/rules.ts";
import { Batch } from "../expand/batch.ts";
import { hasBit } from "../expand/bits.ts";
import type { CacheSnapshot } from "../expand/expander.ts";
import { Expansion } from "../expand/expansion.ts";
import type { PlainExpander } from "../expand/plain.ts";
import { LearningBudget } from "./budget.ts";
import { Bypass } from "./bypass.ts";
import { type CachedLoop, cachedLoopFor } from "./loop.ts";
import { MissHandler } from "./misses.ts";
import { Shortcuts } from "./shortcuts.ts";
import { notesIn, sharedNotes } from "./snapshot.ts";
import { TransitionCache } from "./transition-cache.ts";
import { wideLoopFor } from "./wide-loop.ts";

/** When each faster way of running starts. Tests lower these, to reach them with small models. */
export interface Thresholds {
  readonly warmUp?: number;
  readonly shortcutAfter?: number;
}

interface Running {
  readonly cache: TransitionCache;
  readonly misses: MissHandler;
  readonly walk: CachedLoop;
  readonly bypass: Bypass;
  readonly shortcuts: Shortcuts | undefined;
}

/** The gap between audits of a whole state is this share of the states so far, within these bounds. */
const AUDIT_GAP = { share: 1 / 8, least: 16, most: 2 ** 16 };
/** Every entry is audited afresh when the search has grown by this factor, and by this many states for each entry. */
const REOPEN = { factor: 8, statesPerEntry: 16 };
/** The warm-up lasts this many states, or fewer if their callbacks times their values come to more than `work`. */
const WARM_UP = { states: 200, work: 4_000_000 };
/** A tree gets a shortcut once that would have saved this many steps. */
const SHORTCUT_AFTER = 2000;

/**
 * Runs a schema model on packed words. Its guards, actions and predicates are pure, so each is watched as it runs
 * and turned into a decision tree over the bits that it read. After that, most states never call the model at all.
 * A search that ends within `warmUp` states never starts on this.
 */
export class CachingExpander {
  readonly width: number;
  readonly truth: Int32Array;
  private readonly plain: PlainExpander;
  private readonly expansion: Expansion;
  private readonly shortcutAfter: number;
  private untilAudit = AUDIT_GAP.least;
  private reopenedAt = 0;
  private adoptedVisits = 0;
  private meter: Meter | undefined;
  private warmUp: number;
  private running: Running | undefined;
  private readonly trees: number;

  constructor(plain: PlainExpander, { warmUp, shortcutAfter = SHORTCUT_AFTER }: Thresholds) {
    this.shortcutAfter = shortcutAfter;
    this.plain = plain;
    this.width = plain.width;
    const { shape } = plain.runs.calls;
    this.truth = plain.truth;
    this.expansion = new Expansion(plain.width, plain.truth.length, plain.rules.length);
    this.trees = plain.predicates.length + plain.rules.length;
    const affordable = Math.ceil(WARM_UP.work / (this.trees * shape.scalars));
    this.warmUp = warmUp ?? Math.min(WARM_UP.states, affordable);
  }

  test(words: Int32Array, at: number): void {
    this.running?.misses.forget();
    this.plain.test(words, at);
  }

  expand(words: Int32Array, at: number, batch: Batch): void {
    batch.append(this.expandRun(words, at, 1));
  }

  expandRun(words: Int32Array, at: number, most: number): Expansion {
    const { expansion } = this;
    if (this.warmUp > 0) {
      this.warmUp -= this.runPlainly(words, at, most, this.warmUp === Number.POSITIVE_INFINITY ? "off" : "warm-up");
      return expansion;
    }
    this.running ??= this.startCache();
    const { walk, misses, bypass } = this.running;
    if (bypass.states > 0) {
      const parents = this.runPlainly(words, at, most, "bypassed");
      misses.forget();
      bypass.states -= parents;
      misses.budget.bypassed += parents * this.trees;
      return expansion;
    }
    this.plain.runs.calls.slots.catchUp();
    misses.trees.heedNewSlots();
    try {
      walk(words, at, Math.min(most, this.untilAudit));
    } catch (error) {
      misses.forget();
      throw error;
    }
    const { parents } = expansion;
    misses.budget.visits += parents;
    bypass.review();
    this.untilAudit -= parents;
    if (this.untilAudit === 0) this.audit(misses, words, at + (parents - 1) * this.width);
    return expansion;
  }

  recheck(): void {
    this.plain.runs.checks.recheck();
  }

  distrust(): void {
    this.running?.misses.distrust();
  }

  endChecks(): void {
    this.plain.runs.checks.end();
  }

  meterWith(meter: Meter | undefined): void {
    const { calls } = this.plain.runs;
    this.meter ??= meter;
    const misses = this.running?.misses;
    if (this.meter) misses?.trees.tellHits(this.meter, misses.budget.visits - this.adoptedVisits);
    calls.meter = meter;
  }

  origins(): Batch | undefined {
    return this.running?.misses.trees.origins;
  }

  get learningTime(): number | undefined {
    return this.running?.misses.milliseconds ?? (this.warmUp === Number.POSITIVE_INFINITY ? 0 : undefined);
  }

  shareCache(): CacheSnapshot | undefined {
    const notes = this.running?.misses.trees.notes();
    if (this.running === undefined || notes === undefined) return undefined;
    const { visits, misses } = this.running.misses.budget;
    return { trees: this.running.cache.share(), notes: sharedNotes(notes), visits, misses };
  }

  /** The other thread has done the close audits of a search's start, so this one goes on from there. */
  adoptCache({ trees, notes, visits, misses }: CacheSnapshot): boolean {
    if (this.running || this.warmUp === Number.POSITIVE_INFINITY) return false;
    this.running = this.startCache();
    this.running.misses.budget.adopt(visits, misses);
    this.adoptedVisits = visits;
    this.running.misses.trees.adopt(notesIn(notes));
    this.running.cache.adopt(trees);
    return true;
  }

  /** Gives how many states it expanded. */
  private runPlainly(words: Int32Array, at: number, most: number, reason: MissReason): number {
    this.plain.runs.reason = reason;
    const { parents } = this.expansion.fill(this.plain, words, at, most);
    this.plain.runs.reason = "audited";
    return parents;
  }

  /** Compares all that the trees gave for the last state of the run with a plain run, and examines that state. */
  private audit(misses: MissHandler, words: Int32Array, at: number): void {
    const { plain, expansion, width, truth } = this;
    const { visits } = misses.budget;
    const { entries } = misses.trees;
    this.untilAudit = Math.min(AUDIT_GAP.most, Math.max(AUDIT_GAP.least, Math.floor(visits * AUDIT_GAP.share)));
    misses.forget();
    this.running?.shortcuts?.review();
    const summaryOf = ({ words, bindings, count }: Batch, from: number): string => {
      const predicates = plain.predicates.map((_, bit) => hasBit(truth, bit));
      return `${predicates} ${bindings.subarray(from, count)} ${words.subarray(from * width, count * width)}`;
    };
    const learned = summaryOf(expansion, expansion.firstOf(expansion.parents - 1));
    const batch = new Batch(width);
    // The states since the last audit count as one call each, which is about what they cost.
    plain.runs.checks.earn(this.untilAudit);
    const { meter } = plain.runs.calls;
    const since = meter?.now() ?? 0;
    plain.runs.calls.meter = undefined;
    plain.expand(words, at, batch);
    plain.runs.calls.meter = meter;
    meter?.did("spot checks", since);
    if (summaryOf(batch, 0) !== learned) misses.distrust();
    if (visits < REOPEN.factor * this.reopenedAt || visits - this.reopenedAt < REOPEN.statesPerEntry * entries.length)
      return;
    this.reopenedAt = visits;
    misses.reopen();
    this.running?.shortcuts?.clear();
  }

  private startCache(): Running {
    const { plain, expansion, trees, width, truth } = this;
    const cache = new TransitionCache(trees, width);
    const misses = new MissHandler(plain, cache, new LearningBudget(trees));
    const shortcuts = cache.isWide ? undefined : new Shortcuts(cache, misses, this.shortcutAfter);
    const flags = [...plain.predicates.map(() => false), ...plain.rules.map(isTemplate)];
    const templates = flags.includes(true) ? Uint8Array.from(flags, Number) : undefined;
    const parts = { cache, misses, expansion, on: truth, templates };
    const { length } = plain.predicates;
    const walk = shortcuts ? cachedLoopFor(length, parts, shortcuts) : wideLoopFor(length, parts);
    return { cache, misses, walk, shortcuts, bypass: new Bypass(misses.budget) };
  }
}
