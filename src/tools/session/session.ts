import { RmcError, unknownChoice } from "../../base/errors.ts";
import { checkOptions, checkSwitches, refuseStray, wholeNumber } from "../../base/options.ts";
import { show } from "../../base/show.ts";
import { asFamily, CHOICES, CHOOSING, type Configuration, configure, type Instance } from "../../model/configure.ts";
import type { Stepper } from "../../model/definition.ts";
import type { Checkable, FamilyInfo, ModelTypes, Params } from "../../model/family.ts";
import { refuseScenario } from "../../model/not-ready.ts";
import type { Run } from "../../model/run/replay.ts";
import { type Trace, trimmedStep } from "../../model/trace.ts";
import type { SearchOptions } from "../../search/options.ts";
import { type Advice, type Hint, hintFor, restOf } from "./hint.ts";
import { History, type Move } from "./history.ts";
import { type PropertyStatus, statusOf } from "./status.ts";

/** @internal What a session steps through. */
export interface Setup {
  readonly family: Checkable & FamilyInfo;
  readonly instance: Instance;
  readonly stepper: Stepper;
  /** Which of the initial states the run begins in, from 0, and how many there are. */
  readonly start: number;
  readonly starts: number;
  readonly cache: boolean | undefined;
  /** The last hint, with the properties that it was asked for. */
  readonly advice: { last?: Advice & { readonly ids: string } };
}

/** The model to step through. `cache` is for the searches behind `hint`. */
export type SessionOptions<T extends ModelTypes = ModelTypes> = Configuration<T> & Pick<SearchOptions, "cache">;

/**
 * A walk through a model by hand, with every branch that was tried. A session never changes: each method gives a new
 * one, or throws an `RmcError` and leaves this one as good as before.
 */
export class Session<S = unknown> {
  /** @internal */
  readonly setup: Setup;
  private readonly history: History;
  private statuses: readonly PropertyStatus[] | undefined;

  private constructor(setup: Setup, history: History) {
    this.setup = setup;
    this.history = history;
  }

  /** Begins in the model's first initial state. */
  static start<T extends ModelTypes>(
    subject: Checkable<T>,
    options: SessionOptions<NoInfer<T>> = {},
    ...stray: never[]
  ): Session<T["state"]> {
    checkOptions(options, { ...CHOOSING, owner: "Session.start", known: [...CHOICES, "cache"] });
    checkSwitches({ cache: options.cache });
    refuseStray(stray, { owner: "Session.start" });
    const family = asFamily(subject);
    const instance = configure(family, options);
    refuseScenario(
      instance.definition,
      "Session",
      "Its code is async. To take its steps by hand, use rmc step; to watch its counterexamples, rmc ui.",
    );
    return Session.begin(family, options, instance) as Session<T["state"]>;
  }

  /** @internal For a scenario, this and every other method may throw `NotReady`. */
  static begin(
    family: Checkable & FamilyInfo,
    options: SessionOptions,
    instance = configure(family, options),
  ): Session {
    const setup = setupOf(family, instance, options.cache, 0);
    return new Session(setup, History.begin(setup.stepper, setup.stepper.initial()[0]));
  }

  get params(): Params {
    return this.setup.instance.params;
  }

  get faults(): readonly string[] {
    return this.setup.instance.faults;
  }

  get state(): S {
    return this.history.at(this.history.now).state as S;
  }

  /** The enabled actions, in the order that the model declares them. */
  get moves(): readonly Move<S>[] {
    return this.history.at(this.history.now).edges as readonly Move[] as readonly Move<S>[];
  }

  /** How many steps lead to the present state. */
  get position(): number {
    return this.history.wayTo(this.history.now).length - 1;
  }

  /** The steps of the present branch: the `position` steps so far, then those that `redo` would take. */
  get timeline(): readonly Move<S>[] {
    return this.history.stepsInto(this.history.line()) as readonly Move[] as readonly Move<S>[];
  }

  /** The labels of the steps in each branch, oldest first. A new step after an undo begins a new branch. */
  get branches(): readonly (readonly string[])[] {
    const { history } = this;
    return history.tips().map((tip) => history.stepsInto(history.wayTo(tip)).map(({ label }) => label));
  }

  /** The index in `branches` of the present one. */
  get branch(): number {
    return this.history.tips().indexOf(this.history.line().at(-1) as number);
  }

  /** How each property stands in the run so far. */
  get properties(): readonly PropertyStatus[] {
    if (this.statuses) return this.statuses;
    const { stepper, instance } = this.setup;
    const run = this.run();
    this.statuses = instance.definition.properties.map((property) => statusOf(stepper, property, run));
    return this.statuses;
  }

  /** The run so far. */
  get trace(): Trace<S> {
    const steps = this.timeline.slice(0, this.position).map(trimmedStep);
    return { initial: this.history.at(0).state as S, steps };
  }

  /** Takes the move with this label, such as `resume(B)` or `resume B`. An action's name takes its first move. */
  take(name: string, ...stray: never[]): Session<S> {
    refuseStray(stray, { owner: "take", hint: 'Put the arguments into the label, as in take("resume(B)").' });
    const { history, setup } = this;
    const { edges } = history.at(history.now);
    const edge = moveNamed(edges, name);
    if (edge) return new Session(setup, history.grow(setup.stepper, history.now, edge));
    const enabled = edges.length === 0 ? "No action is." : `Choose from: ${edges.map(({ label }) => label).join(", ")}`;
    throw new RmcError("not-enabled", `${show(name)} is not enabled here. ${enabled}`);
  }

  undo(...stray: never[]): Session<S> {
    refuseStray(stray, { owner: "undo" });
    if (this.position === 0) throw new RmcError("nothing-to-undo", "There is no step to undo.");
    return this.goTo(this.position - 1);
  }

  redo(...stray: never[]): Session<S> {
    refuseStray(stray, { owner: "redo" });
    if (this.position === this.timeline.length) throw new RmcError("nothing-to-redo", "There is no step to redo.");
    return this.goTo(this.position + 1);
  }

  /** Moves along the timeline, to the state after this many steps. */
  goTo(position: number, ...stray: never[]): Session<S> {
    refuseStray(stray, { owner: "goTo" });
    const line = this.history.line();
    return new Session(this.setup, this.history.visit(line[wholeNumber("The step", position, 0, line.length - 1)]));
  }

  /** Moves to the end of one of `branches`. */
  switchBranch(index: number, ...stray: never[]): Session<S> {
    refuseStray(stray, { owner: "switchBranch" });
    const tips = this.history.tips();
    return new Session(this.setup, this.history.visit(tips[wholeNumber("The branch", index, 0, tips.length - 1)]));
  }

  /** @internal Makes the present step the last of the timeline. What came after it stays, as another branch. */
  endHere(): Session<S> {
    return new Session(this.setup, this.history.endingHere());
  }

  /** @internal Adds runs, given by their labels, as branches. */
  withBranches(branches: readonly (readonly string[])[]): Session<S> {
    return new Session(this.setup, this.history.withBranches(this.setup.stepper, branches));
  }

  /** Begins again with no history, in the initial state with this index. */
  restart(start = this.setup.start, ...stray: never[]): Session<S> {
    refuseStray(stray, { owner: "restart" });
    const { stepper, starts } = this.setup;
    const state = stepper.initial()[wholeNumber("The initial state", start, 0, starts - 1)];
    return new Session({ ...this.setup, start, advice: {} }, History.begin(stepper, state));
  }

  /** Switches a fault on if it is off, and off if it is on. See `reconfigure`. */
  switchFault(fault: string, ...stray: never[]): Session<S> {
    refuseStray(stray, { owner: "switchFault" });
    const { faults } = this;
    return this.reconfigure({
      faults: faults.includes(fault) ? faults.filter((on) => on !== fault) : [...faults, fault],
    });
  }

  /**
   * Changes some parameters, or the set of faults, and takes the same steps again. Where a step is no longer enabled,
   * the first move of its action stands in; where there is none, the branch ends.
   */
  reconfigure(changes: Omit<Configuration, "preset">, ...stray: never[]): Session<S> {
    checkOptions(changes, { ...CHOOSING, owner: "reconfigure", known: ["params", "faults"] });
    refuseStray(stray, { owner: "reconfigure" });
    const { params, faults = this.faults } = changes;
    const { family, start, cache } = this.setup;
    const setup = setupOf(family, configure(family, { params: { ...this.params, ...params }, faults }), cache, start);
    return new Session(setup, this.history.replayedIn(setup.stepper, setup.stepper.initial()[setup.start]));
  }

  /** Searches, in this thread, for a shortest way on to a violation: of these properties, or of any not yet violated. */
  hint(ids: readonly string[] = [], ...stray: never[]): Hint {
    refuseStray(stray, { owner: "hint" });
    const { stepper, instance, cache } = this.setup;
    const known = this.properties.map(({ id }) => id);
    if (!Array.isArray(ids)) {
      throw new RmcError("bad-option", `hint takes an array of property ids, as in hint(["EO"]); got ${show(ids)}.`);
    }
    for (const id of ids) if (!known.includes(id)) throw unknownChoice("property", id, known);
    const violated = this.properties.filter(({ status }) => status === "violated").map(({ id }) => id);
    const already = violated.find((id) => ids.includes(id));
    if (already !== undefined) return { verdict: "violated", states: 0, property: already, steps: [] };
    const isWanted = (id: string): boolean => (ids.length > 0 ? ids.includes(id) : !violated.includes(id));
    const properties = instance.definition.properties.filter(({ id }) => isWanted(id));
    const { advice } = this.setup;
    const [asked, after] = [
      JSON.stringify(properties.map(({ id }) => id)),
      this.timeline.slice(0, this.position).map(({ label }) => label),
    ];
    const rest = advice.last?.ids === asked ? restOf(advice.last, after) : undefined;
    if (rest) return rest;
    advice.last = {
      ids: asked,
      after,
      hint: hintFor(stepper, { ...instance.definition, properties }, this.run(), cache),
    };
    return advice.last.hint;
  }

  private run(): Run {
    const way = this.history.wayTo(this.history.now);
    return { states: way.map((number) => this.history.at(number).state), transitions: this.history.stepsInto(way) };
  }
}

/** @internal The move that someone means by a name. */
export function moveNamed<M extends Move>(moves: readonly M[], name: string): M | undefined {
  const loose = (text: string): string =>
    text
      .toLowerCase()
      .replace(/[\s(),]+/g, " ")
      .trim();
  return (
    moves.find(({ label }) => label === name) ??
    moves.find(({ action }) => action === name) ??
    moves.find(({ label }) => loose(label) === loose(name)) ??
    moves.find(({ action }) => loose(action) === loose(name))
  );
}

/** A scenario's stepper for each configuration, so that a try which was not ready goes on with the same one. */
const kept = new WeakMap<object, Map<string, Stepper>>();

function setupOf(family: Checkable & FamilyInfo, instance: Instance, cache: boolean | undefined, start: number): Setup {
  const { params, faults, definition } = instance;
  const key = JSON.stringify([params, faults]);
  const stepper = kept.get(family)?.get(key) ?? definition.dynamics.stepper();
  if (definition.dynamics.isAsync) kept.set(family, new Map(kept.get(family)).set(key, stepper));
  const starts = stepper.initial().length;
  return { family, instance, stepper, start: start < starts ? start : 0, starts, cache, advice: {} };
}

/** Gives up what the sessions of a scenario hold outside this process. */
export async function closeSessionsOf(family: Checkable): Promise<void> {
  for (const stepper of kept.get(family)?.values() ?? []) await stepper.close?.();
}
