// What a model is at run time, with its types erased. The builder makes these, and the search reads them.
import type { Shape } from "./shape.ts";

export type Args = Readonly<Record<string, unknown>>;
export type Fairness = "weak" | "strong";

/** What `.fairness` declares. */
export interface FairnessGroup {
  readonly kind: Fairness;
  readonly actions: readonly string[];
  readonly per: readonly string[];
  readonly site: Error;
}

/** One condition of fairness. A step of any binding that has a duty with this key meets it. */
export interface Duty {
  readonly key: string;
  readonly kind: Fairness;
  readonly label: string;
}

/** An action with one choice of its arguments. */
export interface Binding {
  readonly action: string;
  readonly args: Args;
  /** Its own fairness, and that of the groups that it is in. */
  readonly fair: Fairness | undefined;
  readonly groups?: readonly Duty[];
  /** If some arguments came from a state: the declared binding that has the others, and a key for each of those. */
  readonly template?: number;
  readonly picks?: readonly string[];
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
  /** The objects among the values of its `each`. */
  readonly constants?: readonly unknown[];
}

/** What a predicate of steps gets in place of a state. */
export interface StepSeen {
  readonly before: unknown;
  readonly after: unknown;
  readonly step: Pick<Binding, "action" | "args">;
}

type LivenessForm = "eventually" | "alwaysEventually" | "eventuallyAlways" | "leadsTo";
export type PropertyForm = "invariant" | "reachable" | "deadlockFree" | "stepInvariant" | "refines" | LivenessForm;
export type PropertyKind = "invariant" | "liveness" | "reachable";

export interface Property {
  readonly id: string;
  readonly form: PropertyForm;
  /** What should be true: the invariant, the goal, or for `deadlockFree` that a state is final. */
  readonly predicate: Predicate;
  /** Only `leadsTo` has one. */
  readonly premise?: Predicate;
  /** Only `refines` has these: what is true of the initial states, and the words for a run that breaks it. */
  readonly initially?: Predicate;
  readonly explainRun?: (states: readonly unknown[]) => string;
  /** With `each`: a property for each choice, with its `args`. This one's predicate is then that all of theirs hold. */
  readonly cases?: readonly Property[];
  readonly args?: Args;
  /** The user's own functions. */
  readonly written?: readonly unknown[];
  readonly name?: string;
  readonly summary?: string;
  readonly explain?: (state: unknown) => string;
}

export function kindOf({ form }: Property): PropertyKind {
  if (form === "reachable") return "reachable";
  return form === "invariant" || form === "deadlockFree" || isAboutSteps({ form }) ? "invariant" : "liveness";
}

/** Whether its predicate takes a `StepSeen`. */
export function isAboutSteps({ form }: Pick<Property, "form">): boolean {
  return form === "stepInvariant" || form === "refines";
}

export function casesOf(property: Property): readonly Property[] {
  return property.cases ?? [property];
}

/**
 * A model's meaning, one step at a time and on plain values. It is slower than the search and checks everything, so
 * it is what replays counterexamples. Every method throws a `ModelError` if the model misbehaves.
 */
export interface Stepper<S = unknown> {
  /** Every binding known so far. An index into it never changes. */
  readonly bindings: readonly Binding[];
  /** How many of them were declared, if more may come from the state. */
  readonly declared?: number;
  initial(): S[];
  /** One transition for each enabled binding, in the order that they were declared. A state that `isOutside` has none. */
  successors(state: S): Transition<S>[];
  /** Their keys, if that is quicker. */
  successorKeys?(state: S): string[];
  test(predicate: Predicate, state: S): boolean;
  testStep?(predicate: Predicate, before: S, transition: Transition<S>): boolean;
  /** Whether a state breaks a constraint. */
  isOutside?(state: S): boolean;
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

/** An argument whose values depend on the state. */
export interface ArgumentSource {
  readonly name: string;
  readonly values: (state: unknown, earlier: Args) => unknown;
}

export interface Action {
  readonly name: string;
  readonly site: Error;
  readonly argumentNames: readonly string[];
  /** Every choice of the arguments that are not among `sources`, in order. */
  readonly choices: readonly Args[];
  readonly sources: readonly ArgumentSource[];
  readonly fair: Fairness | undefined;
  readonly when: ((state: unknown, args: Args) => unknown) | undefined;
  readonly run: (draft: unknown, args: Args) => unknown;
  readonly say: ((before: unknown, args: Args, after: unknown) => string) | undefined;
}

/** What `.constraint` and `.fairness` add to a model's dynamics. */
export interface Amendments {
  readonly constraints: readonly Predicate[];
  readonly groups: readonly FairnessGroup[];
}

/** How a model moves. Code that uses one asks what it can do, and never what kind it is. */
export interface Dynamics extends Partial<Amendments> {
  /** Present if a state packs into words. Only then can a search be exact. */
  readonly shape?: Shape;
  /** Present if the actions are declared beforehand, and not only met as it runs. */
  readonly actions?: readonly Action[];
  /** Without `actions`, a saved search knows it by this: its code, and where it was declared. */
  readonly code?: { readonly text: string; readonly site: Error };
  /** Its steps run async code, so its stepper may throw `NotReady`. */
  readonly isAsync?: true;
  /** A new stepper. `room` fixes how many members its sets and bags can have slots for. */
  stepper(room?: number): Stepper;
  startingIn(state: unknown): Dynamics;
  withActions?(actions: readonly Action[]): Dynamics;
  /** Present if it can have amendments, and properties of its steps. */
  amended?(amendments: Partial<Amendments>): Dynamics;
  /** A property as this kind of model means it. */
  restate?(property: Property): Property;
}

export interface Definition {
  readonly dynamics: Dynamics;
  readonly properties: readonly Property[];
}
