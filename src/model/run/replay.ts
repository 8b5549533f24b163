import { labelOf } from "../../base/show.ts";
import { jsonOf } from "../../base/values.ts";
import { impure } from "../callbacks.ts";
import type { Predicate, Stepper, Transition } from "../definition.ts";
import { ModelError } from "../model-error.ts";
import { type Step, type Trace, trimmedStep } from "../trace.ts";

/** A run, as the position of its first state among the initial states, then of each step among the successors. */
export type Path = readonly number[];

/** A path, run again on plain values. */
export interface Run {
  readonly states: readonly unknown[];
  readonly transitions: readonly Transition[];
}

/** A short run is repeated, so that a step which only happened to agree is still caught. */
const REPEATS = 8;
const SHORT_RUN = 200;
const PROBED_STATES = 200;
const TOLD = new WeakMap<Transition, Step>();
const UNPROVEN = new WeakSet<ModelError>();

/** Runs a path again through the careful stepper, and throws if the model does not repeat itself. */
export function replay(stepper: Stepper, path: Path): Run {
  for (const steps = replaySteps(stepper, path); ; ) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** The steps that have been replayed from a state, by their position. The paths of one search mostly begin alike. */
export type Replayed = Map<number, { readonly transition: Transition; readonly onward: Replayed }>;

/** `replay`, with a pause after each step. `known` has, for each initial state, what need not be run again. */
export function* replaySteps(
  stepper: Stepper,
  [start, ...positions]: Path,
  known: Replayed[] = [],
): Generator<number, Run> {
  const states = [stepper.initial()[start]];
  const transitions: Transition[] = [];
  known[start] ??= new Map();
  let replayed = known[start];
  for (const position of positions) {
    let step = replayed.get(position);
    if (step === undefined) {
      const state = states[states.length - 1];
      step = { transition: stepper.successors(state)[position], onward: new Map() };
      if (step.transition === undefined) throw unrepeatable(stepper, [], states);
      const culprit = positions.length <= SHORT_RUN ? fickleAction(stepper, state, REPEATS) : undefined;
      if (culprit) throw impure(culprit);
      replayed.set(position, step);
      yield transitions.length + 1;
    }
    states.push(step.transition.state);
    transitions.push(step.transition);
    replayed = step.onward;
  }
  return { states, transitions };
}

export function traceOf(stepper: Stepper, { states, transitions }: Run, loop?: number): Trace {
  const steps = transitions.map((transition, index) => {
    const step = TOLD.get(transition) ?? trimmedStep({ ...transition, text: stepper.say(states[index], transition) });
    TOLD.set(transition, step);
    return step;
  });
  const trace = { initial: states[0], steps, ...(loop !== undefined && { loop }) };
  // `JSON.stringify` alone would write a Set or a Map as `{}`.
  return Object.defineProperty(trace, "toJSON", { value: () => jsonOf(trace) });
}

/** Gives a model's error the run that led to it, whole as its `trace` and in short in its message. */
export function withTrace(stepper: Stepper, error: ModelError, run: Run): ModelError {
  error.trace = traceOf(stepper, run);
  const labels = run.transitions.map(labelOf);
  if (labels.length > 12) labels.splice(6, labels.length - 12, `… ${labels.length - 12} more …`);
  error.message += labels.length === 0 ? "\n    in an initial state" : `\n    after ${labels.join(" → ")}`;
  return error;
}

/** The error for a path whose last step led somewhere new the second time. */
export function strayed(stepper: Stepper, path: Path): ModelError {
  const last = replay(stepper, path).transitions.at(-1);
  return unproven(impure(last ? `The action "${labelOf(last)}"` : "The initial state"));
}

/** The error for a finding that could not be reproduced. It looks near `suspects` for the function to blame. */
export function unrepeatable(
  stepper: Stepper,
  predicates: readonly Predicate[],
  suspects: readonly unknown[],
): ModelError {
  const states = new Map([...suspects.slice(-PROBED_STATES), ...stepper.initial()].map((s) => [stepper.key(s), s]));
  for (const state of states.values()) {
    const repeats = Array.from({ length: 4 * REPEATS });
    const culprit =
      fickleAction(stepper, state, repeats.length) ??
      predicates.find((predicate) => new Set(repeats.map(() => stepper.test(predicate, state))).size > 1)?.owner;
    if (culprit) return impure(culprit);
    if (states.size >= 2 * PROBED_STATES) continue;
    for (const next of stepper.successors(state)) states.set(stepper.key(next.state), next.state);
  }
  const actions = [...new Set(stepper.bindings.map(({ action }) => `"${action}"`))];
  const owner = actions.length === 1 ? `The action ${actions[0]}` : `One of ${actions.join(", ")}`;
  return unproven(impure(`${owner} or a property`));
}

/** Marks an error that blames the model only because a finding did not repeat. The cache may be to blame instead. */
export function unproven(error: ModelError): ModelError {
  UNPROVEN.add(error);
  return error;
}

export function isUnproven(error: unknown): boolean {
  return error instanceof ModelError && UNPROVEN.has(error);
}

function fickleAction(stepper: Stepper, state: unknown, repeats: number): string | undefined {
  const outcomes = (): Map<string, Transition> =>
    new Map(stepper.successors(state).map((next) => [`${next.binding} ${stepper.key(next.state)}`, next]));
  const first = outcomes();
  for (let repeat = 1; repeat < repeats; repeat++) {
    const again = outcomes();
    const odd = [...first, ...again].find(([key]) => !first.has(key) || !again.has(key));
    if (odd) return `The action "${labelOf(odd[1])}"`;
  }
  return undefined;
}
