// What a model is at run time, with its types erased. The builder makes these, and the search reads them.
import type { Shape } from "./shape.ts";

export type Args = Readonly<Record<string, unknown>>;
export type Fairness = "weak" | "strong";

/** An action with one choice of its arguments. Fairness applies to each binding separately. */
export interface Binding {
  readonly action: string;
  readonly args: Args;
  readonly fair: Fairness | undefined;
}

/** One way on from a state. `binding` is an index into the stepper's `bindings`. */
export interface Transition<S = unknown> {
  readonly binding: number;
  readonly action: string;
  readonly args: Args;
  readonly state: S;
  readonly scene?: Scene;
}

/** Where a step of a scenario happens. */
export interface Scene {
  /** The copy of a process that takes it. It is empty for time passing. */
  readonly lane: string;
  /** The user's file and line. */
  readonly at?: string;
  /** A story may fold it away. */
  readonly routine?: true;
  /** Its sentence says all that it changes. */
  readonly whole?: true;
}

/** What a search of a scenario covered. */
export interface ScenarioSummary {
  /** Each is a phrase, such as "1 crash". */
  readonly bounds: readonly string[];
  /** A sentence for each place where a bound stopped a process that had more to do. */
  readonly cuts: readonly string[];
  /** How many there were of each thing that multiplies the states, the most first. */
  readonly sizes: Readonly<Record<string, number>>;
}

/** A condition on a state. `owner` names it in errors, and `site` was captured where the user declared it. */
export interface Predicate {
  readonly owner: string;
  readonly site: Error;
  readonly test: (state: unknown) => unknown;
}

type LivenessForm = "eventually" | "alwaysEventually" | "eventuallyAlways" | "leadsTo";
export type PropertyForm = "invariant" | "reachable" | "deadlockFree" | LivenessForm;
export type PropertyKind = "invariant" | "liveness" | "reachable";

export interface Property {
  readonly id: string;
  readonly form: PropertyForm;
  /** What should be true: the invariant, the goal, or for `deadlockFree` that a state is final. */
  readonly predicate: Predicate;
  /** Only `leadsTo` has one. */
  readonly premise?: Predicate;
  readonly name?: string;
  readonly summary?: string;
  readonly explain?: (state: unknown) => string;
}

export function kindOf({ form }: Property): PropertyKind {
  if (form === "reachable") return "reachable";
  return form === "invariant" || form === "deadlockFree" ? "invariant" : "liveness";
}

/**
 * A model's meaning, one step at a time and on plain values. It is slower than the search and checks everything, so
 * it is what replays counterexamples. Every method throws a `ModelError` if the model misbehaves.
 */
export interface Stepper<S = unknown> {
  /** Every binding known so far. An index into it never changes. */
  readonly bindings: readonly Binding[];
  initial(): S[];
  /** One transition for each enabled binding, in the order that they were declared. */
  successors(state: S): Transition<S>[];
  test(predicate: Predicate, state: S): boolean;
  /** Equal for equal states, and only for those. */
  key(state: S): string;
  /** The model's own sentence for a step, if it has one. */
  say(before: S, transition: Transition<S>): string | undefined;
  /** Some of `successors`, at no cost for the others. */
  successorsAmong?(state: S, wanted: (binding: Binding) => boolean): Transition<S>[];
  /** Calls the user's function on a state, if that should see more than the plain value. */
  show?<T>(state: S, owner: string, reader: (state: unknown) => T): T;
  /** Runs async code again, pausing now and then. It throws if the code does not repeat itself. */
  audit?(): AsyncGenerator<void>;
  /** Gives up whatever it holds outside this process. */
  close?(): Promise<void>;
}

export interface Action {
  readonly name: string;
  readonly site: Error;
  /** Every choice of arguments, in order. */
  readonly choices: readonly Args[];
  readonly fair: Fairness | undefined;
  readonly when: ((state: unknown, args: Args) => unknown) | undefined;
  readonly run: (draft: unknown, args: Args) => unknown;
  readonly say: ((before: unknown, args: Args, after: unknown) => string) | undefined;
}

/** How a model moves. Code that uses one asks what it can do, and never what kind it is. */
export interface Dynamics {
  /** Present if a state packs into words. Only then can a search be exact, shared among threads, or saved. */
  readonly shape?: Shape;
  /** Present if the actions are declared beforehand, and not only met as it runs. */
  readonly actions?: readonly Action[];
  /** Its steps run async code, so its stepper may throw `NotReady`. */
  readonly isAsync?: true;
  /** A new stepper. */
  stepper(): Stepper;
  startingIn(state: unknown): Dynamics;
  withActions?(actions: readonly Action[]): Dynamics;
  /** A property as this kind of model means it. */
  restate?(property: Property): Property;
}

export interface Definition {
  readonly dynamics: Dynamics;
  readonly properties: readonly Property[];
}
