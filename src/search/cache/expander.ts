import type { Stepper } from "../../model/definition.ts";
import type { PlainExpander } from "../expand/plain.ts";
import { Expansion } from "../expand/expansion.ts";
import { TransitionCache } from "./transition-cache.ts";
import { lookupsFor } from "./lookups.ts";
import { Batch, hasBit, type CacheSnapshot, type Expander } from "../expand/expander.ts";
import { MissHandler } from "./misses.ts";
import { type CachedLoop, cachedLoopFor } from "./loop.ts";

/** When each faster way of running starts. Tests lower these, to reach them with small models. */
export interface Thresholds {
  readonly warmUp?: number;
  readonly toilForShortcut?: number;
}

interface Learner {
  readonly forest: TransitionCache;
  readonly teacher: MissHandler;
  readonly walk: CachedLoop;
}

/** The gap between audits of a whole state is this share of the states so far, within these bounds. */
const AUDIT_GAP = { share: 1 / 8, least: 16, most: 2 ** 16 };
/** Every entry is audited afresh when the search has grown by this factor, and by this many states for each entry. */
const REOPEN = { factor: 8, statesPerEntry: 16 };
/** The warm-up lasts this many states, or fewer if their callbacks times their values come to more than `work`. */
const WARM_UP = { states: 200, work: 4_000_000 };
/** Walking this many steps takes about as long as compiling a shortcut. */
const TOIL_FOR_SHORTCUT = 200_000;

/**
 * Runs a schema model on packed words. Its guards, actions and predicates are pure, so each is watched as it runs
 * and turned into a decision tree over the bits that it read. After that, most states never call the model at all.
 * A search that ends within `warmUp` states never starts on this.
 */
export class CachingExpander implements Expander {
  readonly width: number;
  readonly stepper: Stepper;
  readonly truth: Int32Array;
  private readonly direct: PlainExpander;
  private readonly expansion: Expansion;
  private readonly toilForShortcut: number;
  private untilAudit = AUDIT_GAP.least;
  private reopenedAt = 0;
  private warmUp: number;
  private learner: Learner | undefined;
  private readonly trees: number;

  constructor(direct: PlainExpander, { warmUp, toilForShortcut = TOIL_FOR_SHORTCUT }: Thresholds) {
    this.toilForShortcut = toilForShortcut;
    this.direct = direct;
    this.width = direct.width;
    this.stepper = direct.stepper;
    this.truth = direct.truth;
    this.expansion = new Expansion(direct.width, direct.truth.length, direct.stepper.bindings.length);
    this.trees = direct.predicates.length + direct.stepper.bindings.length;
    const affordable = Math.ceil(WARM_UP.work / (this.trees * direct.stepper.calls.shape.size));
    this.warmUp = TransitionCache.suits(this.trees, this.width)
      ? (warmUp ?? Math.min(WARM_UP.states, affordable))
      : Number.POSITIVE_INFINITY;
  }

  initial(batch: Batch): void {
    this.direct.initial(batch);
  }

  test(words: Int32Array, at: number): void {
    this.learner?.teacher.forget();
    this.direct.test(words, at);
  }

  expand(words: Int32Array, at: number, batch: Batch): void {
    batch.append(this.expandRun(words, at, 1));
  }

  expandRun(words: Int32Array, at: number, most: number): Expansion {
    const { expansion } = this;
    if (this.warmUp > 0) {
      this.warmUp -= expansion.fill(this.direct, words, at, most).parents;
      return expansion;
    }
    this.learner ??= this.startLearning();
    const { walk, teacher } = this.learner;
    try {
      walk(words, at, Math.min(most, this.untilAudit));
    } catch (error) {
      teacher.forget();
      throw error;
    }
    const { parents } = expansion;
    teacher.visits += parents;
    this.untilAudit -= parents;
    if (this.untilAudit === 0) this.audit(teacher, words, at + (parents - 1) * this.width);
    return expansion;
  }

  recheck(): void {
    this.direct.stepper.checks.recheck();
  }

  distrust(): void {
    this.learner?.teacher.distrust();
  }

  endChecks(): void {
    this.direct.stepper.checks.end();
  }

  shareLessons(): CacheSnapshot | undefined {
    const { learner } = this;
    return learner && { trees: learner.forest.share(), visits: learner.teacher.visits };
  }

  /** The other thread has done the close audits of a search's start, so this one goes on from there. */
  adoptLessons({ trees, visits }: CacheSnapshot): void {
    if (this.learner || this.warmUp === Number.POSITIVE_INFINITY) return;
    this.learner = this.startLearning();
    this.learner.forest.adopt(trees);
    this.learner.teacher.visits = visits;
  }

  /** Compares all that the trees gave for the last state of the run with a plain run, and examines that state. */
  private audit(teacher: MissHandler, words: Int32Array, at: number): void {
    const { direct, expansion, width, truth } = this;
    const { visits, entries } = teacher;
    this.untilAudit = Math.min(AUDIT_GAP.most, Math.max(AUDIT_GAP.least, Math.floor(visits * AUDIT_GAP.share)));
    teacher.forget();
    const summaryOf = ({ words, bindings, count }: Batch, from: number): string => {
      const predicates = direct.predicates.map((_, bit) => hasBit(truth, bit));
      return `${predicates} ${bindings.subarray(from, count)} ${words.subarray(from * width, count * width)}`;
    };
    const learned = summaryOf(expansion, expansion.firstOf(expansion.parents - 1));
    const plain = new Batch(width);
    // The states since the last audit count as one call each, which is about what they cost.
    direct.stepper.checks.earn(this.untilAudit);
    direct.expand(words, at, plain);
    if (summaryOf(plain, 0) !== learned) teacher.distrust();
    if (visits < REOPEN.factor * this.reopenedAt || visits - this.reopenedAt < REOPEN.statesPerEntry * entries) return;
    this.reopenedAt = visits;
    teacher.reopen();
  }

  private startLearning(): Learner {
    const { direct, expansion, trees, width, truth } = this;
    const forest = new TransitionCache(trees, width);
    const teacher = new MissHandler(direct, forest);
    const lookups = lookupsFor(forest, teacher, this.toilForShortcut);
    const walk = cachedLoopFor(direct.predicates.length, { forest, lookups, teacher, expansion, on: truth });
    return { forest, teacher, walk };
  }
}
