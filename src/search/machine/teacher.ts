import { evaluate } from "../../model/callbacks.ts";
import type { DirectMachine } from "./direct.ts";
import { type Forest, OFF, ON } from "./forest.ts";
import { fixedArray, setBit } from "./machine.ts";
import { WatchedState } from "./watch.ts";

/** A lesson costs tens of direct calls. Rationing them bounds the loss on a function that never repeats itself. */
const VISITS_PER_LESSON = 64;
const OWN_LESSONS = 16;
const SHARED_LESSONS = 4096;
const MOST_LESSONS = 2 ** 15;

/** Answers what the trees cannot, by running the model's own function, and adds the answer to them. */
export class Teacher {
  /** The state being visited. */
  readonly state: Int32Array;
  /** The trees to look up again at the next state, whatever changed. An answer from here holds for one state only. */
  readonly stale: Int32Array;
  /** The state unpacked, once some function has needed it. */
  view: unknown = null;
  /** The states visited so far, which the caller counts. */
  visits = 0;
  private readonly direct: DirectMachine;
  private readonly forest: Forest;
  private readonly lessons: Int32Array;
  /** For each binding, a patch that holds its latest successor whole. */
  private readonly latest: number[];
  private readonly next: Int32Array;
  private sharedLessons = SHARED_LESSONS;
  /** Whether a function ran unwatched, and so might have changed `view` unseen. */
  private suspect = false;

  constructor(direct: DirectMachine, forest: Forest) {
    this.state = fixedArray(direct.width);
    this.stale = fixedArray(forest.setWords);
    this.direct = direct;
    this.forest = forest;
    this.lessons = new Int32Array(forest.paths.length);
    this.latest = direct.stepper.bindings.map(() => forest.newPatch());
    this.next = new Int32Array(direct.width);
    this.forget();
  }

  /** The leaf that `tree` would have for the state. */
  answer(tree: number): number {
    setBit(this.stale, tree, true);
    const leaf = this.run(tree);
    if (!this.mayLearn(tree) || !this.teach(tree, leaf)) this.suspect = true;
    return leaf;
  }

  /** Call after the last answer about a state. */
  finish(): void {
    if (this.suspect) this.direct.requireIntact(this.view, this.state, 0);
    this.suspect = false;
    this.view = null;
  }

  /** Call when the latest results can no longer be relied on. */
  forget(): void {
    for (let tree = 0; tree < this.lessons.length; tree++) setBit(this.stale, tree, true);
    this.suspect = false;
    this.view = null;
  }

  private mayLearn(tree: number): boolean {
    if (this.lessons[tree] >= MOST_LESSONS || !this.forest.hasRoom) return false;
    if (this.lessons[tree] >= OWN_LESSONS + this.visits / VISITS_PER_LESSON && this.sharedLessons-- <= 0) return false;
    this.lessons[tree]++;
    return true;
  }

  private run(tree: number): number {
    const { predicates, stepper } = this.direct;
    this.view ??= stepper.codec.unpack(this.state, 0);
    if (tree < predicates.length) return evaluate(predicates[tree], this.view) ? ON : OFF;
    const binding = tree - predicates.length;
    if (!stepper.isEnabled(stepper.bindings[binding], this.view)) return OFF;
    stepper.apply(stepper.bindings[binding], this.state, 0, this.next, 0);
    this.forest.fillPatch(this.latest[binding], this.next);
    return this.latest[binding];
  }

  /** Runs the function again, watched, and learns its leaf if that run can be trusted. */
  private teach(tree: number, leaf: number): boolean {
    const { state } = this;
    const { predicates, stepper } = this.direct;
    const rule = tree < predicates.length ? undefined : stepper.bindings[tree - predicates.length];
    const watched = new WatchedState(stepper.codec, state);
    let on = false;
    let wrote = false;
    const seen = watched.observe(() => {
      on = rule ? stepper.isEnabled(rule, watched.state) : evaluate(predicates[tree], watched.state);
      wrote = watched.hasChanged;
      if (rule && on) rule.source.run(watched.state, rule.args);
      watched.settle();
    });
    if (wrote) this.direct.blameMutation(state, 0);
    if (!seen || on !== (leaf !== OFF)) return false;
    let learned = leaf;
    if (rule && on) {
      if (this.next.some((word, i) => ((word ^ state[i]) & ~watched.written[i]) !== 0)) return false;
      learned = this.forest.newPatch();
      this.forest.fillPatch(learned, this.next, watched.written);
    }
    this.forest.learn(tree, watched.reads, state, learned);
    return true;
  }
}
