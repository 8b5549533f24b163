import type { Checklist } from "../checklist.ts";
import { Batch, isSameState } from "../expand/batch.ts";
import type { CacheSnapshot, Expander, Tester } from "../expand/expander.ts";
import type { Expansion } from "../expand/expansion.ts";
import { CanonicalForms } from "../symmetry/canonical.ts";
import { Renamings } from "../symmetry/renamings.ts";
import type { VisitedArrays } from "../visited/arrays.ts";
import type { Inserter } from "../visited/inserter.ts";
import { StepChecks } from "./steps.ts";

/**
 * The states that a search keeps, of those that its expander gives: only those within the constraints, and with symmetry
 * one renaming of each. Traces are made of the real ones.
 */
export class SearchSpace {
  readonly expander: Expander;
  readonly steps: StepChecks | undefined;
  /** The expander, and then the testers of its steps. */
  readonly caches: readonly Tester[];
  readonly forms: CanonicalForms | undefined;
  /** 1 for each of the latest initial states or successors that is outside a constraint. It may be shorter than they. */
  isOutside: ArrayLike<number> = [];
  private readonly isConstrained: boolean;
  private readonly kept: Batch;
  private readonly one: Int32Array;

  constructor(expander: Expander, checklist: Checklist) {
    const { width, packing } = expander;
    this.isConstrained = checklist.constraints.length > 0;
    this.expander = expander;
    this.steps =
      this.isConstrained || checklist.stepPredicates.length > 0 ? new StepChecks(expander, checklist) : undefined;
    this.caches = [expander, ...(this.steps?.testers ?? [])];
    this.forms = checklist.usesSymmetry && packing ? new CanonicalForms(new Renamings(packing), width) : undefined;
    this.kept = new Batch(width);
    this.one = new Int32Array(width);
  }

  initial(batch: Batch): void {
    const { stepper } = this.expander;
    this.expander.initial(batch);
    if (this.isConstrained) this.isOutside = stepper.initial().map((state) => Number(stepper.isOutside?.(state)));
  }

  expandRun(words: Int32Array, at: number, most: number): Expansion {
    const expansion = this.expander.expandRun(words, at, most);
    this.steps?.check(expansion, words, at);
    if (this.steps) this.isOutside = this.steps.isOutside;
    return expansion;
  }

  /** Expands one state. It also leaves the expander's `truth`. */
  expand(words: Int32Array, at: number, batch: Batch): void {
    if (this.steps) batch.append(this.expandRun(words, at, 1));
    else this.expander.expand(words, at, batch);
  }

  /** What to store of the latest initial states. */
  keptOfInitial({ words, count, width }: Batch): Batch {
    const kept = new Batch(width);
    this.forms?.renamings.catchUp();
    for (let position = 0; position < count; position++) {
      if (this.isOutside[position] === 1) continue;
      const to = kept.add(-1);
      this.write(words, position * width, kept.words, to);
    }
    return kept;
  }

  /** What to store of the latest successors, position for position. One that is outside gives way to its parent. */
  keptOf(expansion: Expansion, words: Int32Array, at: number): Batch {
    const { kept, forms, isOutside } = this;
    if (!forms && !this.isConstrained) return expansion;
    const { width, parents, marks, markWords, count } = expansion;
    forms?.renamings.catchUp();
    kept.count = 0;
    kept.reserve(count);
    for (let parent = 0, position = 0; parent < parents; parent++) {
      const before = at + parent * width;
      for (; position < marks[parent * markWords]; position++) {
        const to = position * width;
        if (
          (this.isConstrained && isOutside[position] === 1) ||
          isSameState(words, before, expansion.words, to, width)
        ) {
          for (let word = 0; word < width; word++) kept.words[to + word] = words[before + word];
        } else this.write(expansion.words, to, kept.words, to);
      }
    }
    kept.count = count;
    return kept;
  }

  /** The index under which a real state is stored, or -1. */
  indexOf(inserter: Inserter, arrays: VisitedArrays, words: Int32Array, at: number): number {
    if (!this.forms) return inserter.indexOf(arrays, words, at);
    this.forms.renamings.catchUp();
    this.forms.write(words, at, this.one, 0);
    return inserter.indexOf(arrays, this.one, 0);
  }

  /** There is none while the expander has yet to start its cache. */
  get learningTime(): number | undefined {
    if (this.expander.learningTime === undefined) return undefined;
    return this.caches.reduce((sum, { learningTime = 0 }) => sum + learningTime, 0);
  }

  shareCache(): CacheSnapshot | undefined {
    const snapshot = this.expander.shareCache?.();
    return snapshot && { ...snapshot, testers: this.steps?.testers.map((tester) => tester.shareCache?.()) };
  }

  /** A packed step names its binding by index, and those agree only between threads that began from one cache. */
  adoptCache(snapshot: CacheSnapshot): void {
    if (!this.expander.adoptCache?.(snapshot)) return;
    for (const [at, own] of snapshot.testers?.entries() ?? []) if (own) this.steps?.testers[at].adoptCache?.(own);
  }

  /** Call at the end of a search. Throws if the model has changed its mind since the start. */
  recheck(): void {
    for (const each of this.caches) each.recheck?.();
  }

  /** Call when a finding does not replay. Throws if a cache may be why. */
  distrust(): void {
    for (const each of this.caches) each.distrust?.();
  }

  /** Stops the spot checks, so that the trace to one that failed can be found. */
  endChecks(): void {
    for (const each of this.caches) each.endChecks?.();
  }

  private write(from: Int32Array, at: number, into: Int32Array, to: number): void {
    if (this.forms) this.forms.write(from, at, into, to);
    else for (let word = 0; word < this.one.length; word++) into[to + word] = from[at + word];
  }
}
