import { evaluate } from "../../model/callbacks.ts";
import type { DirectMachine } from "./direct.ts";
import { type Forest, OFF, ON } from "./forest.ts";
import { WatchedState } from "./watch.ts";

/** A lesson costs tens of direct calls. Rationing them bounds the loss on a function that never repeats itself. */
const VISITS_PER_LESSON = 64;
const OWN_LESSONS = 16;
const SHARED_LESSONS = 4096;
const MOST_LESSONS = 2 ** 15;

/** Answers what the trees cannot, by running the model's own function, and adds the answer to them. */
export class Teacher {
  private readonly direct: DirectMachine;
  private readonly forest: Forest;
  private readonly lessons: Int32Array;
  /** For each binding, a patch that holds its latest successor whole. */
  private readonly latest: number[];
  private readonly next: Int32Array;
  private sharedLessons = SHARED_LESSONS;
  private view: unknown;
  private viewVisit = 0;
  /** The last visit at which a function ran unwatched, and so might have changed `view` unseen. */
  private unwatchedVisit = 0;

  constructor(direct: DirectMachine, forest: Forest) {
    this.direct = direct;
    this.forest = forest;
    this.lessons = new Int32Array(direct.predicates.length + direct.stepper.bindings.length);
    this.latest = direct.stepper.bindings.map(() => forest.newPatch());
    this.next = new Int32Array(direct.width);
  }

  /** The leaf that `tree` would have for the state at `words[at]`. `visit` numbers the states as they come. */
  answer(tree: number, words: Int32Array, at: number, visit: number): number {
    const leaf = this.run(tree, words, at, visit);
    const taught = this.mayLearn(tree, visit) && this.teach(tree, leaf, words, at);
    if (!taught) this.unwatchedVisit = visit;
    return leaf;
  }

  /** Call after the last `answer` for a state. */
  finish(words: Int32Array, at: number, visit: number): void {
    if (this.unwatchedVisit === visit) this.direct.requireIntact(this.view, words, at);
  }

  private mayLearn(tree: number, visit: number): boolean {
    if (this.lessons[tree] >= MOST_LESSONS || !this.forest.hasRoom) return false;
    if (this.lessons[tree] >= OWN_LESSONS + visit / VISITS_PER_LESSON && this.sharedLessons-- <= 0) return false;
    this.lessons[tree]++;
    return true;
  }

  private run(tree: number, words: Int32Array, at: number, visit: number): number {
    const { predicates, stepper } = this.direct;
    if (this.viewVisit !== visit) this.view = stepper.codec.unpack(words, at);
    this.viewVisit = visit;
    if (tree < predicates.length) return evaluate(predicates[tree], this.view) ? ON : OFF;
    const binding = tree - predicates.length;
    if (!stepper.isEnabled(stepper.bindings[binding], this.view)) return OFF;
    stepper.apply(stepper.bindings[binding], words, at, this.next, 0);
    this.forest.fillPatch(this.latest[binding], this.next);
    return this.latest[binding];
  }

  /** Runs the function again, watched, and learns its leaf if that run can be trusted. */
  private teach(tree: number, leaf: number, words: Int32Array, at: number): boolean {
    const { predicates, stepper } = this.direct;
    const rule = tree < predicates.length ? undefined : stepper.bindings[tree - predicates.length];
    const watched = new WatchedState(stepper.codec, words, at);
    let on = false;
    let wrote = false;
    const seen = watched.observe(() => {
      on = rule ? stepper.isEnabled(rule, watched.state) : evaluate(predicates[tree], watched.state);
      wrote = watched.hasChanged;
      if (rule && on) rule.source.run(watched.state, rule.args);
      watched.settle();
    });
    if (wrote) this.direct.blameMutation(words, at);
    if (!seen || on !== (leaf !== OFF)) return false;
    let learned = leaf;
    if (rule && on) {
      if (this.next.some((word, i) => ((word ^ words[at + i]) & ~watched.written[i]) !== 0)) return false;
      learned = this.forest.newPatch();
      this.forest.fillPatch(learned, this.next, watched.written);
    }
    this.forest.learn(tree, watched.reads, words, at, learned);
    return true;
  }
}
