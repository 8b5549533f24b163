import { show } from "../../base/show.ts";
import { evaluate } from "../../model/callbacks.ts";
import type { Predicate, Stepper, StepSeen, Transition } from "../../model/definition.ts";
import { ModelError, SpotCheckError } from "../../model/model-error.ts";
import { Allowance } from "../../model/purity/allowance.ts";
import { readings } from "../../model/purity/chance.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import type { Batch } from "./batch.ts";
import { setBit, wordsFor } from "./bits.ts";
import { DuplicateCheck, dependsOnOrder } from "./duplicates.ts";
import type { Expander, Tester } from "./expander.ts";
import { Expansion } from "./expansion.ts";
import { StatesByFingerprint } from "./system-states.ts";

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
  private readonly system: SystemStepper;
  private readonly predicates: readonly Predicate[];
  private readonly expansion: Expansion;
  private readonly states = new StatesByFingerprint();
  private careful = CAREFUL_STATES;
  private readonly duplicates: DuplicateCheck;
  private readonly allowance = new Allowance(0);
  private readonly firings: number[] = [];
  private chances = 0;
  /** Whether the state being visited took a label that has hardly been taken before. */
  private isNovel = false;
  private heapBytes = 0;
  /** An error after which no state can be trusted, not even for a trace. States share parts, so a mutation is one. */
  private spoiled: ModelError | undefined;

  constructor(system: SystemStepper, predicates: readonly Predicate[]) {
    this.system = system;
    this.predicates = predicates;
    this.truth = new Int32Array(wordsFor(predicates.length));
    this.expansion = new Expansion(this.width, this.truth.length, 0);
    this.duplicates = new DuplicateCheck(system, predicates, this.states);
    this.stepper = {
      bindings: system.bindings,
      initial: () => system.initial(),
      successors: (state) => this.inSearchOrder(state),
      test: (predicate, state) => system.test(predicate, state),
      testStep: (predicate, before, step) => system.testStep(predicate, before, step),
      isOutside: (state) => system.isOutside(state),
      key: (state) => system.key(state),
      say: () => undefined,
    };
  }

  initial(batch: Batch): void {
    if (this.spoiled) throw this.spoiled;
    for (const state of this.system.initial()) this.add(batch, -1, state);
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

  testerOf(predicates: readonly Predicate[], of: "states" | "steps"): Tester {
    const { states, system, width } = this;
    const truth = new Int32Array(wordsFor(predicates.length));
    const expansion = new Expansion(of === "states" ? width : 2 * width + 1, truth.length, 0);
    const stepAt = (words: Int32Array, at: number): StepSeen => {
      const { action, args } = system.bindings[words[at + 2 * width]];
      return { before: states.get(words, at), after: states.get(words, at + width), step: { action, args } };
    };
    let careful = CAREFUL_STATES;
    const expand = (words: Int32Array, at: number): void => {
      const view = of === "states" ? states.get(words, at) : stepAt(words, at);
      const isCareful = careful-- > 0;
      for (const [bit, predicate] of predicates.entries()) {
        setBit(truth, bit, isCareful ? system.test(predicate, view) : evaluate(predicate, view));
      }
    };
    return { expandRun: (words, at, most) => expansion.fill({ truth, expand }, words, at, most) };
  }

  recheck(): void {
    this.system.determinism.recheck();
  }

  endChecks(): void {
    this.system.isTesting = false;
  }

  retained(measuredHeap = this.heapBytes): number {
    return measuredHeap + this.states.bytes + this.duplicates.bytes;
  }

  private visit(words: Int32Array, at: number, batch: Batch | undefined): void {
    if (this.spoiled) throw this.spoiled;
    const { system, predicates, truth } = this;
    const number = this.states.numberOf(words, at);
    const state = this.states.at(number);
    const before = readings.total;
    let failure: unknown;
    this.isNovel = false;
    try {
      if (this.careful-- > 0) this.runCarefully(state, batch !== undefined);
      for (let bit = 0; bit < predicates.length; bit++) setBit(truth, bit, evaluate(predicates[bit], state));
      if (batch) system.forEachSuccessor(state, (binding, next) => this.add(batch, binding, next));
    } catch (error) {
      failure = error;
    }
    if (!this.fingerprint(state) || !isAt(system.encoder.fingerprint, words, at)) {
      this.spoiled = isMutation(failure) ? failure : this.blame(state);
      throw this.spoiled;
    }
    try {
      if (failure !== undefined) throw failure;
      if (batch && system.isTesting) this.spotCheck(state, number, readings.total !== before);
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
    this.duplicates.noteExpanded(number, this.isNovel);
  }

  private runCarefully(state: unknown, expands: boolean): void {
    for (const predicate of this.predicates) this.system.test(predicate, state);
    if (expands) this.system.successors(state);
  }

  /** Code that changed a state will often do so again. */
  private blame(state: unknown): ModelError {
    try {
      this.runCarefully(state, true);
    } catch (error) {
      if (isMutation(error)) return error;
    }
    return this.system.mutation("`next` or a property", state);
  }

  private add(batch: Batch, binding: number, state: unknown): void {
    const { encoder, bindings } = this.system;
    if (!this.fingerprint(state)) this.system.requireData(state, bindings[binding]?.action);
    const to = batch.add(binding);
    batch.words[to] = encoder.fingerprint[0];
    batch.words[to + 1] = encoder.fingerprint[1];
    if (this.states.add(encoder.fingerprint, state)) {
      this.heapBytes += HEAP_BYTES.state + HEAP_BYTES.encoded * encoder.length;
      this.duplicates.noteStored(this.states.count - 1);
    } else this.duplicates.noteDropped(state, this.states.numberOf(batch.words, to), binding);
    if (binding < 0 || binding >= FIRST.labels || this.firings[binding] === FIRST.firings) return;
    this.firings[binding] = (this.firings[binding] ?? 0) + 1;
    this.isNovel = true;
  }

  /** Leaves a state's fingerprint in the encoder, or gives false if it is not data. */
  private fingerprint(state: unknown): boolean {
    const { encoder } = this.system;
    if (!encoder.encode(state)) return false;
    encoder.hash();
    return true;
  }

  /**
   * A replay may reach a state whose Set is in another order than that of its duplicate, which the search expanded. If
   * `next` goes through that Set, its successors come in another order too, and a path's positions would be wrong.
   */
  private inSearchOrder(state: unknown): Transition[] {
    const { system } = this;
    const transitions = system.successors(state);
    const duplicate = this.fingerprint(state) ? this.states.get(system.encoder.fingerprint, 0) : undefined;
    if (duplicate === undefined || duplicate === state) return transitions;
    const keyOf = (transition: Transition): string => `${transition.binding} ${system.key(transition.state)}`;
    const own = new Map(transitions.map((transition) => [keyOf(transition), transition]));
    const agree = system.trialOf(duplicate).run() === system.trialOf(state).run();
    if (agree) return system.successors(duplicate).map((transition) => own.get(keyOf(transition)) ?? transition);
    if (show(duplicate) === show(state)) return transitions;
    throw dependsOnOrder("`next`", system.trialOf(duplicate).site, duplicate, state);
  }
}

function isAt(fingerprint: Int32Array, words: Int32Array, at: number): boolean {
  return fingerprint[0] === words[at] && fingerprint[1] === words[at + 1];
}

function isMutation(error: unknown): error is ModelError {
  return error instanceof ModelError && error.code === "mutation";
}
