import { evaluate } from "../../model/callbacks.ts";
import type { Predicate, Stepper, StepSeen } from "../../model/definition.ts";
import type { Meter } from "../../model/meter.ts";
import { ModelError, SpotCheckError } from "../../model/model-error.ts";
import { Allowance } from "../../model/purity/allowance.ts";
import { readings } from "../../model/purity/chance.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import type { Batch } from "../expand/batch.ts";
import { setBit, wordsFor } from "../expand/bits.ts";
import type { Expander, StoreView, Tester } from "../expand/expander.ts";
import { Expansion } from "../expand/expansion.ts";
import { DuplicateCheck } from "./duplicates.ts";
import { RecordHeap } from "./heap.ts";
import { EARLY_STATES, inSearchOrder, sortSuccessors } from "./order.ts";
import { type FoundState, StoredStates } from "./states.ts";

/** This many states go through the careful stepper, which looks at everything and knows whom to blame. */
const CAREFUL_STATES = 500;
/** So do the first states that take each label, and this many of those that read chance. After that, a sample does. */
const FIRST = { firings: 2, labels: 200, chances: 64 };
const NEXT = { owner: "next" };

/** Runs a system. The search sees each state as its fingerprint, and the state itself is kept in `records`. */
export class SystemExpander implements Expander {
  readonly width = 2;
  readonly earlyStates = EARLY_STATES;
  readonly learningTime = 0;
  readonly stepper: Stepper;
  readonly truth: Int32Array;
  readonly records: RecordHeap;
  readonly registries: Expander["registries"];
  private readonly system: SystemStepper;
  private readonly predicates: readonly Predicate[];
  private readonly expansion: Expansion;
  private readonly states: StoredStates;
  private readonly duplicates: DuplicateCheck;
  private readonly allowance = new Allowance(0);
  private readonly firings: number[] = [];
  private chances = 0;
  private meter: Meter | undefined;
  /** The state that was last expanded, and its successors. */
  private parent: unknown;
  private found: FoundState[] = [];
  private unsettled: { readonly number: number; readonly isNovel: boolean } | undefined;
  /** An error after which no state can be trusted, not even for a trace. States share constants, so a mutation is one. */
  private spoiled: ModelError | undefined;

  constructor(system: SystemStepper, predicates: readonly Predicate[], store: StoreView) {
    this.system = system;
    this.predicates = predicates;
    this.truth = new Int32Array(wordsFor(predicates.length));
    this.expansion = new Expansion(this.width, this.truth.length, 0);
    this.records = new RecordHeap(store.budget, store.isShared);
    this.registries = [system.labels.registry];
    this.states = new StoredStates(system, store, this.records);
    this.duplicates = new DuplicateCheck(system, predicates, this.states);
    this.stepper = {
      bindings: system.bindings,
      initial: () => system.initial(),
      successors: (state) => inSearchOrder(system, this.states, state),
      test: (predicate, state) => system.test(predicate, state),
      testStep: (predicate, before, step) => system.testStep(predicate, before, step),
      isOutside: (state) => system.isOutside(state),
      key: (state) => system.key(state),
      say: () => undefined,
    };
  }

  initial(batch: Batch): void {
    if (this.spoiled) throw this.spoiled;
    this.parent = this.states.open(0);
    this.found = this.system.initial().map((state, position) => this.states.hashed(state, -1, position));
    this.addFound(batch);
  }

  test(words: Int32Array, at: number): void {
    this.visit(words, at, undefined);
  }

  expand(words: Int32Array, at: number, batch: Batch): void {
    this.visit(words, at, batch);
  }

  /** It takes one state at a time, since `noteStored` needs that state's objects. */
  expandRun(words: Int32Array, at: number): Expansion {
    return this.expansion.fill(this, words, at, 1);
  }

  noteStored(indices?: Int32Array): void {
    const { states } = this;
    for (let at = 0; at < this.found.length; at++) {
      const found = this.found[at];
      const { state, a, b } = found;
      const number = state === this.parent ? -1 : indices ? indices[at] : states.numberAt(a, b);
      if (number < 0 || (states.recordOf(number) === 0 && states.add(number, found))) continue;
      this.duplicates.noteDropped(found, number);
    }
    this.settle();
  }

  /** It judges the latest successors, which it is given in their order. */
  testerOf(predicates: readonly Predicate[], of: "states" | "steps"): Tester {
    const { system, width } = this;
    const truth = new Int32Array(wordsFor(predicates.length));
    const expansion = new Expansion(of === "states" ? width : 2 * width + 1, truth.length, 0);
    let last = 0;
    const successorAt = (words: Int32Array, at: number): unknown => {
      const { found } = this;
      last %= found.length;
      while (found[last].a !== words[at] || found[last].b !== words[at + 1]) last = (last + 1) % found.length;
      return found[last].state;
    };
    const stepAt = (words: Int32Array, at: number): StepSeen => {
      const { action, args } = system.bindings[words[at + 2 * width]];
      return { before: this.parent, after: successorAt(words, at + width), step: { action, args } };
    };
    let careful = CAREFUL_STATES;
    const expand = (words: Int32Array, at: number): void => {
      const view = of === "states" ? successorAt(words, at) : stepAt(words, at);
      const isCareful = careful-- > 0;
      for (const [bit, predicate] of predicates.entries()) {
        setBit(truth, bit, isCareful ? system.test(predicate, view) : this.holds(predicate, view));
      }
    };
    return { expandRun: (words, at, most) => expansion.fill({ truth, expand }, words, at, most) };
  }

  recheck(): void {
    this.settle();
    this.system.determinism.recheck();
  }

  endChecks(): void {
    this.system.isTesting = false;
    this.unsettled = undefined;
  }

  meterWith(meter: Meter | undefined): void {
    this.meter = meter;
  }

  retained(measuredHeap = 0): number {
    return this.records.bytes + Math.max(measuredHeap, this.records.keptBytes);
  }

  bindingOrder(): number[] {
    const { labels, bindings } = this.system;
    labels.catchUp();
    return [...bindings.keys()].sort(labels.compare);
  }

  private visit(words: Int32Array, at: number, batch: Batch | undefined): void {
    if (this.spoiled) throw this.spoiled;
    this.settle();
    const { system, predicates, truth, states } = this;
    const number = states.store.indexOf(words, at);
    const state = states.open(states.recordOf(number));
    const before = readings.total;
    const steps: unknown[] = [];
    let failure: unknown;
    system.labels.isEarly = number < EARLY_STATES;
    try {
      if (number < CAREFUL_STATES) this.runCarefully(state, batch !== undefined);
      for (let bit = 0; bit < predicates.length; bit++) setBit(truth, bit, this.holds(predicates[bit], state));
      const since = this.meter?.now() ?? 0;
      if (batch) system.forEachSuccessor(state, (binding, next) => steps.push(binding, next));
      this.meter?.ran(NEXT, since, "off");
    } catch (error) {
      failure = error;
    }
    if (!states.hashOpen() || states.hasher.a !== words[at] || states.hasher.b !== words[at + 1]) {
      this.spoiled = isMutation(failure) ? failure : this.blame(state);
      throw this.spoiled;
    }
    try {
      if (failure !== undefined) throw failure;
      if (batch === undefined) return;
      this.parent = state;
      this.found = [];
      for (let i = 0; i < steps.length; i += 2)
        this.found.push(this.states.hashed(steps[i + 1], steps[i] as number, i >> 1));
      if (number >= EARLY_STATES) sortSuccessors(system, this.found);
      this.addFound(batch);
      if (system.isTesting) this.spotCheck(state, number, readings.total !== before);
    } catch (error) {
      throw error instanceof SpotCheckError ? error.at({ words: [words[at], words[at + 1]] }) : error;
    }
  }

  private holds(predicate: Predicate, view: unknown): boolean {
    const since = this.meter?.now() ?? 0;
    const holds = evaluate(predicate, view);
    this.meter?.ran(predicate, since, "off");
    return holds;
  }

  private spotCheck(state: unknown, number: number, readChance: boolean): void {
    const { firings } = this;
    const isAffordable = this.allowance.earn(1);
    let isNovel = false;
    for (const { binding } of this.found) {
      if (binding >= FIRST.labels || firings[binding] === FIRST.firings) continue;
      firings[binding] = (firings[binding] ?? 0) + 1;
      isNovel = true;
    }
    if (number >= CAREFUL_STATES && (isNovel || (readChance && (this.chances++ < FIRST.chances || isAffordable)))) {
      this.runCarefully(state, true);
      this.allowance.spend(4, 0);
    }
    this.unsettled = { number, isNovel };
  }

  /** Compares the duplicates of the state that was last expanded. To follow them, its successors must have been stored. */
  private settle(): void {
    const { unsettled } = this;
    this.unsettled = undefined;
    if (unsettled === undefined) return;
    try {
      const since = this.meter?.now() ?? 0;
      this.duplicates.noteExpanded(unsettled.number, unsettled.isNovel);
      this.meter?.did("spot checks", since);
    } catch (error) {
      const { a, b } = this.states.hashed(this.states.at(unsettled.number), -1, 0);
      throw error instanceof SpotCheckError ? error.at({ words: [a, b] }) : error;
    }
  }

  private runCarefully(state: unknown, expands: boolean): void {
    const since = this.meter?.now() ?? 0;
    for (const predicate of this.predicates) this.system.test(predicate, state);
    if (expands) this.system.successors(state);
    this.meter?.did("spot checks", since);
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

  private addFound(batch: Batch): void {
    for (const { binding, a, b } of this.found) {
      const to = batch.add(binding);
      batch.words[to] = a;
      batch.words[to + 1] = b;
    }
  }
}

function isMutation(error: unknown): error is ModelError {
  return error instanceof ModelError && error.code === "mutation";
}
