import { flawIn } from "../../base/containers.ts";
import { Encoder, MAX_BYTES } from "../../base/encoder.ts";
import { show } from "../../base/show.ts";
import { evaluate, refusePromise } from "../callbacks.ts";
import type { Amendments, Binding, Fairness, Predicate, Stepper, Transition } from "../definition.ts";
import { dutiesIn } from "../fairness-group.ts";
import { ModelError, thrownBy } from "../model-error.ts";
import { type RepeatableCall, readings, watchChance } from "../purity/chance.ts";
import { DeterminismCheck } from "../purity/determinism.ts";
import { type Hashed, Hasher } from "./hasher.ts";
import { Labels } from "./labels.ts";
import type { KnownParts } from "./parts.ts";

/** A system as the user declared it. */
export interface SystemSource extends Amendments {
  readonly initial: readonly unknown[];
  readonly next: (state: unknown) => unknown;
  readonly fair: ReadonlyMap<string, Fairness>;
  readonly site: Error;
}

const NEXT = "`next`";
const NO_ARGS = Object.freeze({});
const MAX_LABELS = 100_000;
const MAX_SUCCESSORS = 1_000_000;
/** A label may carry data, so only this many count as code that has not been met. */
const MOST_REPEATED = 200;

/** Runs a system's `next`, and turns each way that it can misbehave into an error. A label is a binding. */
export class SystemStepper implements Stepper {
  readonly labels: Labels;
  readonly bindings: readonly Binding[];
  readonly site: Error;
  private readonly encoder = new Encoder();
  private readonly hasher = new Hasher();
  readonly determinism = new DeterminismCheck();
  /** Whether calls are tested for determinism. It is off while the trace to a known fault is found. */
  isTesting = true;
  /** The labels and predicates whose code has been repeated. */
  private readonly met = new Set<unknown>();
  private readonly source: SystemSource;
  private readonly initialKeys: readonly string[];

  /** `initialKeys` are what the keys of the initial states were when the system was declared. */
  constructor(source: SystemSource, initialKeys: readonly string[] = []) {
    this.source = source;
    this.site = source.site;
    this.initialKeys = initialKeys;
    // Known from the start, so that coverage shows one that never occurs.
    const declared = new Set([...source.fair.keys(), ...source.groups.flatMap(({ actions }) => actions)]);
    let count = 0;
    this.labels = new Labels(declared, (label) => this.bind(label, count++));
    this.bindings = this.labels.bindings;
  }

  initial(): unknown[] {
    const { initial, site } = this.source;
    if (initial.every((state, index) => this.hasKey(state, this.initialKeys[index]))) return [...initial];
    throw new ModelError("mutation", "An initial state was changed after the system was declared.", site);
  }

  isOutside(state: unknown): boolean {
    return this.source.constraints.some((constraint) => !this.test(constraint, state));
  }

  successors(state: unknown): Transition[] {
    if (this.isOutside(state)) return [];
    const transitions: Transition[] = [];
    this.carefully(state, undefined, () => {
      this.forEachSuccessor(state, (binding, next) => {
        transitions.push({ binding, action: this.bindings[binding].action, args: NO_ARGS, state: next });
      });
      return [NEXT, ...transitions.map(({ binding }) => binding)];
    });
    for (const { action, state: next } of transitions) this.requireData(next, action);
    return transitions;
  }

  test(predicate: Predicate, state: unknown): boolean {
    let result = false;
    this.carefully(state, predicate, () => {
      result = evaluate(predicate, state);
      return [predicate];
    });
    return result;
  }

  testStep(predicate: Predicate, before: unknown, { action, state: after }: Transition): boolean {
    return this.test(predicate, { before, after, step: { action, args: NO_ARGS } });
  }

  /**
   * A predicate on a state, or else `next`, which then shows `onStep` each successor's hash. An
   * unfair step that changes nothing matters to no property, unless it is all that keeps a state from being a deadlock.
   */
  trialOf(state: unknown, predicate?: Predicate, onStep?: (position: number, hash: Hashed) => void): RepeatableCall {
    const { bindings, hasher } = this;
    const steps = (): string => {
      const found = new Set<string>();
      const known: KnownParts = new Map();
      const own = hasher.learn(state, known) && `${hasher.a} ${hasher.b}`;
      let idles = false;
      let position = -1;
      this.forEachSuccessor(state, (binding, next) => {
        position++;
        if (!hasher.hash(next, known)) return;
        const fingerprint = `${hasher.a} ${hasher.b}`;
        // A reducer's `next !== state` lets such a step through for one copy of a state, and not for another.
        if (fingerprint === own && !bindings[binding].fair && !bindings[binding].groups) idles = true;
        else found.add(`${binding} ${fingerprint}`);
        onStep?.(position, hasher);
      });
      return idles && found.size === 0 ? "idle" : [...found].sort().join();
    };
    const run = (): string => {
      try {
        return predicate ? String(evaluate(predicate, state)) : steps();
      } catch {
        return "threw";
      }
    };
    const blame = (...outcomes: string[]): string => {
      const [one, other] = outcomes.map((outcome) => new Set(outcome.split(",")));
      const odd = [...one, ...other].find((step) => /^\d/.test(step) && one.has(step) !== other.has(step));
      return odd === undefined ? NEXT : `The step ${show(bindings[Number.parseInt(odd, 10)].action)}`;
    };
    return { run, blame: predicate ? () => predicate.owner : blame, site: predicate?.site ?? this.source.site };
  }

  key(state: unknown): string {
    if (!this.encoder.encode(state)) this.requireData(state);
    return this.encoder.text();
  }

  say(): undefined {
    return undefined;
  }

  /** Calls `next`. Whether it changed the state, and whether what it gave is data, is for the caller to check. */
  forEachSuccessor(state: unknown, visit: (binding: number, next: unknown) => void): void {
    for (const pair of this.pairsFrom(state)) {
      if (!Array.isArray(pair) || pair.length !== 2 || typeof pair[0] !== "string" || pair[0] === "") {
        throw this.badResult(`one of them was ${show(pair)}`);
      }
      if (pair[1] === undefined) throw this.badResult(`the state for ${show(pair[0])} was undefined`);
      visit(this.labels.numberOf(pair[0]), pair[1]);
    }
  }

  /** Gives a state's successors by position, and runs a generator only as far as it must. It checks nothing. */
  successorsOnDemand(state: unknown): (position: number) => unknown {
    const { next } = this.source;
    const pairs = (next(state) as Iterable<readonly unknown[]>)[Symbol.iterator]();
    const states: unknown[] = [];
    return (position) => {
      while (states.length <= position) states.push(pairs.next().value?.[1]);
      return states[position];
    };
  }

  /** Throws unless a state is data. `label` names the step that led to it. */
  requireData(state: unknown, label?: string): void {
    const tooLarge = !this.encoder.encode(state) && this.encoder.length > MAX_BYTES;
    const flaw = tooLarge ? `it takes more than ${MAX_BYTES / 2 ** 20} MiB` : flawIn(state);
    if (flaw === undefined) return;
    const subject = label === undefined ? "A state" : `The state after ${show(label)}`;
    const advice = "A state may hold primitives, plain objects, arrays, Map, Set and Immutable.js collections.";
    throw new ModelError("bad-state", `${subject} cannot be compared by value: ${flaw}. ${advice}`, this.source.site);
  }

  /** The error for code that changed `state`. */
  mutation(owner: string, state: unknown, site = this.source.site): ModelError {
    const advice = "Change a copy instead, such as `{ ...state }` or `structuredClone(state)`.";
    const message = `${owner} changed the state, which it may only read. It is now ${show(state)}. ${advice}`;
    return new ModelError("mutation", message, site);
  }

  /** Makes a call of a predicate, or else of `next`. `call` gives a key for each piece of code that it is known to run. */
  private carefully(state: unknown, predicate: Predicate | undefined, call: () => readonly unknown[]): void {
    const { met, determinism } = this;
    const key = this.key(state);
    const before = readings.total;
    const stop = watchChance();
    try {
      const pieces = call();
      if (!this.hasKey(state, key)) throw this.mutation(predicate?.owner ?? NEXT, state, predicate?.site);
      const isNew = met.size < MOST_REPEATED && pieces.some((piece) => !met.has(piece));
      if (!this.isTesting || (!isNew && readings.total === before)) return;
      const trial = this.trialOf(state, predicate);
      if (readings.total !== before) determinism.tryFakeChance(isNew ? trial : predicate, trial);
      if (!isNew) return;
      for (const piece of pieces) met.add(piece);
      determinism.establish(trial, trial.run());
    } finally {
      stop();
    }
  }

  private hasKey(state: unknown, key: string): boolean {
    return this.encoder.encode(state) && this.encoder.text() === key;
  }

  private pairsFrom(state: unknown): readonly unknown[] {
    const { next, site } = this.source;
    let result: unknown;
    try {
      result = next(state);
      if (!Array.isArray(result) && isIterable(result)) result = firstOf(result, MAX_SUCCESSORS + 1);
    } catch (thrown) {
      throw thrownBy(NEXT, thrown, site);
    }
    if (Array.isArray(result)) {
      if (result.length <= MAX_SUCCESSORS) return result;
      throw new ModelError("bad-model", `${NEXT} gave more than ${MAX_SUCCESSORS} successors of one state.`, site);
    }
    refusePromise(result, NEXT, site);
    throw this.badResult(`it gave ${show(result)}`);
  }

  private badResult(problem: string): ModelError {
    const expected = 'pairs of a label and a state, as in [["pay", paid]], or [] for none';
    return new ModelError("bad-model", `${NEXT} must give ${expected}, but ${problem}.`, this.source.site);
  }

  private bind(label: string, number: number): Binding {
    if (number >= MAX_LABELS) {
      throw new ModelError("bad-model", `${NEXT} gave more than ${MAX_LABELS} different labels.`, this.source.site);
    }
    const groups = dutiesIn(this.source.groups, label, NO_ARGS, String);
    return { action: label, args: NO_ARGS, fair: this.source.fair.get(label), groups };
  }
}

function isIterable(value: unknown): value is Iterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.iterator in value;
}

function firstOf(items: Iterable<unknown>, most: number): unknown[] {
  const first: unknown[] = [];
  for (const item of items) if (first.push(item) === most) break;
  return first;
}
