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

  constructor(direct: DirectMachine, forest: Forest) {
    this.direct = direct;
    this.forest = forest;
    this.lessons = new Int32Array(direct.predicates.length + direct.stepper.bindings.length);
    this.latest = direct.stepper.bindings.map(() => forest.newPatch());
    this.next = new Int32Array(direct.width);
  }

  /** The leaf that `tree` would have for the state at `words[at]`. `visit` numbers the states as they come. */
  answer(tree: number, words: Int32Array, at: number, visit: number): number {
    return (this.mayLearn(tree, visit) ? this.teach(tree, words, at) : undefined) ?? this.run(tree, words, at, visit);
  }

  /** Call after the last `answer` for a state. */
  finish(words: Int32Array, at: number, visit: number): void {
    if (this.viewVisit === visit) this.direct.requireIntact(this.view, words, at);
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

  /** Runs the function watched, and learns its leaf. Gives nothing if anything is amiss, for a plain run to settle. */
  private teach(tree: number, words: Int32Array, at: number): number | undefined {
    const { predicates, stepper } = this.direct;
    const rule = tree < predicates.length ? undefined : stepper.bindings[tree - predicates.length];
    const watched = new WatchedState(stepper.codec, words, at);
    let on: boolean;
    try {
      on = rule ? stepper.isEnabled(rule, watched.state) : evaluate(predicates[tree], watched.state);
      if (watched.hasChanged) return undefined;
      if (rule && on) {
        // The successor comes from a plain run, which also checks it. The watched run only says which bits matter.
        stepper.apply(rule, words, at, this.next, 0);
        rule.source.run(watched.state, rule.args);
        watched.settle();
      }
    } catch {
      return undefined; // It may only object to proxies, as `structuredClone` does.
    }
    let leaf = on ? ON : OFF;
    if (rule && on) {
      if (this.next.some((word, i) => ((word ^ words[at + i]) & ~watched.written[i]) !== 0)) return undefined;
      leaf = this.forest.newPatch();
      this.forest.fillPatch(leaf, this.next, watched.written);
    }
    this.forest.learn(tree, watched.reads, words, at, leaf);
    return leaf;
  }
}
