import { evaluate } from "../../model/callbacks.ts";
import { Allowance } from "../../model/purity/allowance.ts";
import { readings } from "../../model/purity/chance.ts";
import type { Predicate, Stepper, Transition } from "../../model/definition.ts";
import { SpotCheckError, ModelError } from "../../model/model-error.ts";
import { show } from "../../base/show.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import { Expansion } from "./expansion.ts";
import { type Batch, type Expander, setBit, wordsFor } from "./expander.ts";
import { StatesByFingerprint } from "./system-states.ts";
import { dependsOnOrder, DuplicateCheck } from "./duplicates.ts";

/** This many states go through the careful stepper, which looks at everything and knows whom to blame. */
const CAREFUL_STATES = 500;
/** So do the first states that take each label, and this many of those that read chance. After that, a sample does. */
const FIRST = { firings: 2, labels: 200, chances: 64 };
/** What a state costs on a heap that cannot be measured: this much, and then so much for each byte of its encoding. */
const HEAP_BYTES = { state: 32, encoded: 4 } as const;

/** Runs a system. The search sees each state as its fingerprint, and the state itself is kept here. */
export class SystemExpander implements Expander {
  readonly width = 2;
  readonly stepper: Stepper;
  readonly truth: Int32Array;
  private readonly rules: SystemStepper;
  private readonly predicates: readonly Predicate[];
  private readonly expansion: Expansion;
  private readonly states = new StatesByFingerprint();
  private careful = CAREFUL_STATES;
  private readonly twins: DuplicateCheck;
  private readonly allowance = new Allowance(0);
  private readonly firings: number[] = [];
  private chances = 0;
  /** Whether the state being visited took a label that has hardly been taken before. */
  private isNovel = false;
  private heapBytes = 0;
  /** An error after which no state can be trusted, not even for a trace. States share parts, so a mutation is one. */
  private spoiled: ModelError | undefined;

  constructor(rules: SystemStepper, predicates: readonly Predicate[]) {
    this.rules = rules;
    this.predicates = predicates;
    this.truth = new Int32Array(wordsFor(predicates.length));
    this.expansion = new Expansion(this.width, this.truth.length, 0);
    this.twins = new DuplicateCheck(rules, predicates, this.states);
    this.stepper = {
      bindings: rules.bindings,
      initial: () => rules.initial(),
      successors: (state) => this.inSearchOrder(state),
      test: (predicate, state) => rules.test(predicate, state),
      key: (state) => rules.key(state),
      say: () => undefined,
    };
  }

  initial(batch: Batch): void {
    if (this.spoiled) throw this.spoiled;
    for (const state of this.rules.initial()) this.add(batch, -1, state);
  }

  test(words: Int32Array, at: number): void {
    this.visit(words, at, undefined);
  }

  expand(words: Int32Array, at: number, batch: Batch): void {
    this.visit(words, at, batch);
  }

  expandRun(words: Int32Array, at: number, most: number): Expansion {
    return this.expansion.fill(this, words, at, most);
  }

  recheck(): void {
    this.rules.steadiness.recheck();
  }

  endChecks(): void {
    this.rules.isTesting = false;
  }

  retained(measuredHeap = this.heapBytes): number {
    return measuredHeap + this.states.bytes + this.twins.bytes;
  }

  private visit(words: Int32Array, at: number, batch: Batch | undefined): void {
    if (this.spoiled) throw this.spoiled;
    const { rules, predicates, truth } = this;
    const number = this.states.numberOf(words, at);
    const state = this.states.at(number);
    const before = readings.total;
    let failure: unknown;
    this.isNovel = false;
    try {
      if (this.careful-- > 0) this.runCarefully(state, batch !== undefined);
      for (let bit = 0; bit < predicates.length; bit++) setBit(truth, bit, evaluate(predicates[bit], state));
      if (batch) rules.forEachSuccessor(state, (binding, next) => this.add(batch, binding, next));
    } catch (error) {
      failure = error;
    }
    if (!this.fingerprint(state) || !isAt(rules.encoder.fingerprint, words, at)) {
      this.spoiled = isMutation(failure) ? failure : this.blame(state);
      throw this.spoiled;
    }
    try {
      if (failure !== undefined) throw failure;
      if (batch && rules.isTesting) this.spotCheck(state, number, readings.total !== before);
    } catch (error) {
      throw error instanceof SpotCheckError ? error.at({ words: [words[at], words[at + 1]] }) : error;
    }
  }

  private spotCheck(state: unknown, number: number, readChance: boolean): void {
    const isAffordable = this.allowance.earn(1);
    if (this.careful < 0 && (this.isNovel || (readChance && (this.chances++ < FIRST.chances || isAffordable)))) {
      this.runCarefully(state, true);
      this.allowance.spend(4, 0);
    }
    this.twins.noteExpanded(number, this.isNovel);
  }

  private runCarefully(state: unknown, expands: boolean): void {
    for (const predicate of this.predicates) this.rules.test(predicate, state);
    if (expands) this.rules.successors(state);
  }

  /** Code that changed a state will often do so again. */
  private blame(state: unknown): ModelError {
    try {
      this.runCarefully(state, true);
    } catch (error) {
      if (isMutation(error)) return error;
    }
    return this.rules.mutation("`next` or a property", state);
  }

  private add(batch: Batch, binding: number, state: unknown): void {
    const { encoder, bindings } = this.rules;
    if (!this.fingerprint(state)) this.rules.requireData(state, bindings[binding]?.action);
    const to = batch.add(binding);
    batch.words[to] = encoder.fingerprint[0];
    batch.words[to + 1] = encoder.fingerprint[1];
    if (this.states.add(encoder.fingerprint, state)) {
      this.heapBytes += HEAP_BYTES.state + HEAP_BYTES.encoded * encoder.length;
      this.twins.noteStored(this.states.count - 1);
    } else this.twins.noteDropped(state, this.states.numberOf(batch.words, to), binding);
    if (binding < 0 || binding >= FIRST.labels || this.firings[binding] === FIRST.firings) return;
    this.firings[binding] = (this.firings[binding] ?? 0) + 1;
    this.isNovel = true;
  }

  /** Leaves a state's fingerprint in the encoder, or gives false if it is not data. */
  private fingerprint(state: unknown): boolean {
    const { encoder } = this.rules;
    if (!encoder.encode(state)) return false;
    encoder.hash();
    return true;
  }

  /**
   * A replay may reach a state whose Set is in another order than that of its twin, which the search expanded. If
   * `next` goes through that Set, its successors come in another order too, and a path's positions would be wrong.
   */
  private inSearchOrder(state: unknown): Transition[] {
    const { rules } = this;
    const transitions = rules.successors(state);
    const twin = this.fingerprint(state) ? this.states.get(rules.encoder.fingerprint, 0) : undefined;
    if (twin === undefined || twin === state) return transitions;
    const keyOf = (transition: Transition): string => `${transition.binding} ${rules.key(transition.state)}`;
    const own = new Map(transitions.map((transition) => [keyOf(transition), transition]));
    const agree = rules.trialOf(twin).run() === rules.trialOf(state).run();
    if (agree) return rules.successors(twin).map((transition) => own.get(keyOf(transition)) ?? transition);
    if (show(twin) === show(state)) return transitions;
    throw dependsOnOrder("`next`", rules.trialOf(twin).site, twin, state);
  }
}

function isAt(fingerprint: Int32Array, words: Int32Array, at: number): boolean {
  return fingerprint[0] === words[at] && fingerprint[1] === words[at + 1];
}

function isMutation(error: unknown): error is ModelError {
  return error instanceof ModelError && error.code === "mutation";
}
