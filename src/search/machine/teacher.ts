import { evaluate } from "../../model/callbacks.ts";
import type { DirectMachine } from "./direct.ts";
import { type Forest, OFF, ON } from "./forest.ts";
import { WatchedState } from "./watch.ts";

/** A lesson costs tens of direct calls. Rationing them bounds the loss on a function that never repeats itself. */
const VISITS_PER_LESSON = 64;
const FREE_LESSONS = 16;
const MOST_LESSONS = 2 ** 15;

/** Answers what the trees cannot, by running the model's own function, and adds the answer to them. */
export class Teacher {
  private readonly direct: DirectMachine;
  private readonly forest: Forest;
  private readonly lessons: Int32Array;
  /** For each binding, a patch that holds its latest successor whole. */
  private readonly latest: number[];
  private readonly next: Int32Array;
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
    if (this.viewVisit !== visit) this.view = this.direct.stepper.codec.unpack(words, at);
    this.viewVisit = visit;
    const leaf = this.run(tree, words, at);
    const ration = Math.min(FREE_LESSONS + visit / VISITS_PER_LESSON, MOST_LESSONS);
    if (this.lessons[tree] < ration && this.forest.hasRoom) {
      this.lessons[tree]++;
      this.teach(tree, leaf, words, at);
    }
    return leaf;
  }

  /** Call after the last `answer` for a state. */
  finish(words: Int32Array, at: number): void {
    this.direct.requireIntact(this.view, words, at);
  }

  private run(tree: number, words: Int32Array, at: number): number {
    const { predicates, stepper } = this.direct;
    if (tree < predicates.length) return evaluate(predicates[tree], this.view) ? ON : OFF;
    const binding = tree - predicates.length;
    if (!stepper.isEnabled(stepper.bindings[binding], this.view)) return OFF;
    stepper.apply(stepper.bindings[binding], words, at, this.next, 0);
    this.forest.fillPatch(this.latest[binding], this.next);
    return this.latest[binding];
  }

  /** Runs the function again, watched. Only a run that agrees with the plain one is learned. */
  private teach(tree: number, leaf: number, words: Int32Array, at: number): void {
    const { predicates, stepper } = this.direct;
    const watched = new WatchedState(stepper.codec, words, at);
    try {
      const rule = tree < predicates.length ? undefined : stepper.bindings[tree - predicates.length];
      const on = rule ? stepper.isEnabled(rule, watched.state) : evaluate(predicates[tree], watched.state);
      if (on !== (leaf !== OFF) || watched.hasChanged) return;
      if (rule && on) rule.source.run(watched.state, rule.args);
      watched.settle();
    } catch {
      return; // It worked on plain data, so it only objects to proxies, as `structuredClone` does.
    }
    let learned = leaf;
    if (leaf < ON) {
      if (this.next.some((word, i) => ((word ^ words[at + i]) & ~watched.written[i]) !== 0)) return;
      learned = this.forest.newPatch();
      this.forest.fillPatch(learned, this.next, watched.written);
    }
    this.forest.learn(tree, watched.reads, words, at, learned);
  }
}
