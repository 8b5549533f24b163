import { impure } from "../../model/callbacks.ts";
import type { Stepper } from "../../model/definition.ts";
import { labelOf } from "../../model/show.ts";
import type { DirectMachine } from "./direct.ts";
import { Expansion } from "./expansion.ts";
import { Forest } from "./forest.ts";
import { lookupsFor } from "./lookups.ts";
import { Batch, hasBit, type Machine } from "./machine.ts";
import { Teacher } from "./teacher.ts";
import { type Walk, walkerFor } from "./walker.ts";

/** When each faster way of running starts. Tests lower these, to reach them with small models. */
export interface Thresholds {
  readonly warmUp?: number;
  readonly toilForShortcut?: number;
}

interface Learner {
  readonly forest: Forest;
  readonly teacher: Teacher;
  readonly walk: Walk;
}

const LONGEST_AUDIT_GAP = 2 ** 17;
const WARM_UP_STATES = 200;
/** Walking this many steps takes about as long as compiling a shortcut. */
const TOIL_FOR_SHORTCUT = 200_000;

/**
 * Runs a schema model on packed words. Its guards, actions and predicates are pure, so each is watched as it runs
 * and turned into a decision tree over the bits that it read. After that, most states never call the model at all.
 * A search that ends within `warmUp` states never starts on this.
 */
export class LearningMachine implements Machine {
  readonly width: number;
  readonly stepper: Stepper;
  readonly truth: Int32Array;
  private readonly direct: DirectMachine;
  private readonly expansion: Expansion;
  private readonly toilForShortcut: number;
  private auditGap = 16;
  private untilAudit = 16;
  private warmUp: number;
  private learner: Learner | undefined;
  private readonly trees: number;

  constructor(direct: DirectMachine, { warmUp = WARM_UP_STATES, toilForShortcut = TOIL_FOR_SHORTCUT }: Thresholds) {
    this.toilForShortcut = toilForShortcut;
    this.direct = direct;
    this.width = direct.width;
    this.stepper = direct.stepper;
    this.truth = direct.truth;
    this.expansion = new Expansion(direct.width, direct.truth.length, direct.stepper.bindings.length);
    this.trees = direct.predicates.length + direct.stepper.bindings.length;
    this.warmUp = Forest.suits(this.trees, this.width) ? warmUp : Number.POSITIVE_INFINITY;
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
    if (this.untilAudit === 0) this.audit(words, at + (parents - 1) * this.width, expansion.firstOf(parents - 1));
    return expansion;
  }

  shareLessons(): Int32Array | undefined {
    return this.learner?.forest.share();
  }

  adoptLessons(lessons: Int32Array): void {
    if (this.learner) return;
    this.learner = this.startLearning();
    this.learner.forest.adopt(lessons);
  }

  /** Compares what the trees just gave with a plain run, which catches most models that are not as pure as they seem. */
  private audit(words: Int32Array, at: number, first: number): void {
    const { direct, expansion, width, truth } = this;
    this.auditGap = Math.min(2 * this.auditGap, LONGEST_AUDIT_GAP);
    this.untilAudit = this.auditGap;
    this.learner?.teacher.forget();
    const outcomesIn = ({ words, bindings, count }: Batch, from: number): Map<string, string> => {
      const outcomes = new Map(direct.predicates.map(({ owner }, bit) => [owner + hasBit(truth, bit), owner]));
      for (let i = from; i < count; i++) {
        const owner = `The action "${labelOf(direct.stepper.bindings[bindings[i]])}"`;
        outcomes.set(`${bindings[i]} ${words.subarray(i * width, (i + 1) * width).join()}`, owner);
      }
      return outcomes;
    };
    const learned = outcomesIn(expansion, first);
    const plainBatch = new Batch(width);
    direct.expand(words, at, plainBatch);
    const plain = outcomesIn(plainBatch, 0);
    const odd = [...learned, ...plain].find(([outcome]) => !learned.has(outcome) || !plain.has(outcome));
    if (odd) throw impure(odd[1]);
  }

  private startLearning(): Learner {
    const { direct, expansion, trees, width, truth } = this;
    const forest = new Forest(trees, width);
    const teacher = new Teacher(direct, forest);
    const lookups = lookupsFor(forest, teacher, this.toilForShortcut);
    const walk = walkerFor(direct.predicates.length, { forest, lookups, teacher, expansion, on: truth });
    return { forest, teacher, walk };
  }
}
