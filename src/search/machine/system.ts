import { evaluate } from "../../model/callbacks.ts";
import type { Predicate, Stepper, Transition } from "../../model/definition.ts";
import { ModelError } from "../../model/model-error.ts";
import { show } from "../../model/show.ts";
import type { SystemRules } from "../../model/system/rules.ts";
import { Expansion } from "./expansion.ts";
import { type Batch, type Machine, setBit, wordsFor } from "./machine.ts";
import { StatesByFingerprint } from "./system-states.ts";

/** This many states go through the careful stepper, which looks at everything and knows whom to blame. */
const CAREFUL_STATES = 500;
/** This many states that were seen before are checked to behave as they did then. */
const COMPARED_TWINS = 500;
/** An estimate of what a state costs on the heap: this much, and then so much for each byte of its encoding. */
const HEAP_BYTES = { state: 32, encoded: 4 } as const;

/** Runs a system. The search sees each state as its fingerprint, and the state itself is kept here. */
export class SystemMachine implements Machine {
  readonly width = 2;
  readonly stepper: Stepper;
  readonly truth: Int32Array;
  private readonly rules: SystemRules;
  private readonly predicates: readonly Predicate[];
  private readonly expansion: Expansion;
  private readonly states = new StatesByFingerprint();
  private careful = CAREFUL_STATES;
  private twins = COMPARED_TWINS;
  private heapBytes = 0;
  /** An error after which no state can be trusted, not even for a trace. States share parts, so a mutation is one. */
  private spoiled: ModelError | undefined;

  constructor(rules: SystemRules, predicates: readonly Predicate[]) {
    this.rules = rules;
    this.predicates = predicates;
    this.truth = new Int32Array(wordsFor(predicates.length));
    this.expansion = new Expansion(this.width, this.truth.length, 0);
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

  retained(): number {
    return this.heapBytes + this.states.bytes;
  }

  private visit(words: Int32Array, at: number, batch: Batch | undefined): void {
    if (this.spoiled) throw this.spoiled;
    const { rules, predicates, truth } = this;
    const state = this.states.get(words, at);
    let failure: unknown;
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
    if (failure !== undefined) throw failure;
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
    } else if (binding >= 0 && this.twins-- > 0) this.compareTwins(state, this.states.get(batch.words, to));
  }

  /** Code that depends on the order of a Set or a Map would have behaviour that the search never sees. */
  private compareTwins(state: unknown, twin: unknown): void {
    if (show(state) === show(twin)) return;
    try {
      this.inSearchOrder(state);
      const fickle = this.predicates.find((one) => this.rules.test(one, state) !== this.rules.test(one, twin));
      if (fickle) throw dependsOnOrder(fickle.owner, state, twin);
    } catch (error) {
      // Any other error is raised, with its trace, if the search goes as far as this state.
      if (!(error instanceof ModelError && ["mutation", "order-dependent"].includes(error.code))) return;
      this.spoiled = error;
      throw error;
    }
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
    const wanted = rules.successors(twin).map(keyOf);
    const agree = new Set(wanted).size === own.size && wanted.every((key) => own.has(key));
    if (agree) return wanted.map((key) => own.get(key) as Transition);
    if (show(twin) === show(state)) return transitions;
    throw dependsOnOrder("`next`", state, twin);
  }
}

function dependsOnOrder(owner: string, state: unknown, twin: unknown): ModelError {
  const problem = `${owner} gave different results for ${show(twin)} and ${show(state)}, which count as one state.`;
  const advice = "The order of keys, of a Set and of a Map is ignored. Where order matters, use an array.";
  return new ModelError("order-dependent", `${problem} ${advice}`);
}

function isAt(fingerprint: Int32Array, words: Int32Array, at: number): boolean {
  return fingerprint[0] === words[at] && fingerprint[1] === words[at + 1];
}

function isMutation(error: unknown): error is ModelError {
  return error instanceof ModelError && error.code === "mutation";
}
