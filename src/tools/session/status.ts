// How each property stands in one run, as opposed to in every run.
import { showArguments } from "../../base/show.ts";
import {
  casesOf,
  isAboutSteps,
  kindOf,
  type Predicate,
  type Property,
  type PropertyKind,
  type Stepper,
} from "../../model/definition.ts";
import { breaks, whyFair } from "../../model/run/fairness.ts";
import { explanationOf, whereSettled } from "../../model/run/properties.ts";
import type { Run } from "../../model/run/replay.ts";

export interface PropertyStatus {
  readonly id: string;
  readonly kind: PropertyKind;
  readonly name?: string;
  readonly summary?: string;
  /**
   * An invariant is `intact` until some state of the run breaks it. Any other property is `pending` until it is `met`.
   * A liveness property is `violated` when the run could fairly stay where it is, or repeat its last steps, forever.
   */
  readonly status: "intact" | "violated" | "pending" | "met";
  /** What is wrong, when it is violated. */
  readonly explanation?: string;
  /** For a violated liveness property: the number of the state from which the run repeats. */
  readonly loop?: number;
}

/** A property with `each` stands as its worst case does. */
export function statusOf(stepper: Stepper, property: Property, run: Run): PropertyStatus {
  const all = casesOf(property).map((each) => statusOfCase(stepper, each, run));
  const worst = ["violated", "pending"]
    .map((wanted) => all.findIndex(({ status }) => status === wanted))
    .find((at) => at >= 0);
  const { args } = casesOf(property)[worst ?? 0];
  const status = all[worst ?? 0];
  return args && status.explanation
    ? { ...status, explanation: `for ${showArguments(args)}, ${status.explanation}` }
    : status;
}

function statusOfCase(stepper: Stepper, property: Property, run: Run): PropertyStatus {
  const { id, name, summary } = property;
  const kind = kindOf(property);
  const about = { id, kind, name, summary };
  if (kind === "liveness") {
    const known = remembering(stepper);
    const loop = loopsOf(known, run).find((at) => breaks(known, property, run, at) && whyFair(known, run, at));
    if (loop === undefined) return { ...about, status: isPending(stepper, property, run) ? "pending" : "met" };
    const forever = loop === run.transitions.length ? "stay here" : `repeat from step ${loop + 1}`;
    const explanation = explanationOf(stepper, property, run.states) ?? `the run may ${forever} forever`;
    return { ...about, status: "violated", explanation, loop };
  }
  const settled = whereSettled(stepper, property, run);
  if (kind === "reachable") return { ...about, status: settled < 0 ? "pending" : "met" };
  if (settled < 0) return { ...about, status: "intact" };
  const where = settled === 0 ? "at the start" : `${isAboutSteps(property) ? "of" : "after"} step ${settled}`;
  const explanation = explanationOf(stepper, property, run.states.slice(0, settled + 1)) ?? `it is false ${where}`;
  return { ...about, status: "violated", explanation };
}

/** Whether a liveness property would be broken if nothing more happened. */
export function isPending(stepper: Stepper, property: Property, run: Run): boolean {
  return breaks(stepper, property, run, run.transitions.length);
}

/** The numbers of the states that equal the last one, latest first. */
function loopsOf(stepper: Stepper, { states }: Run): number[] {
  const last = stepper.key(states.at(-1));
  const visits = states.flatMap((state, number) => (stepper.key(state) === last ? [number] : []));
  return visits.reverse();
}

const REMEMBERING = new WeakMap<Stepper, Stepper>();

/** Every earlier visit of a state may begin a loop, and judging each asks the same things of the same states. */
function remembering(stepper: Stepper): Stepper {
  const once = <T>(compute: (state: unknown) => T): ((state: unknown) => T) => {
    const known = new WeakMap<object, T>();
    return (state) => {
      if (typeof state !== "object" || state === null) return compute(state);
      if (!known.has(state)) known.set(state, compute(state));
      return known.get(state) as T;
    };
  };
  const tests = new Map<Predicate, (state: unknown) => boolean>();
  const made: Stepper = REMEMBERING.get(stepper) ?? {
    get bindings() {
      return stepper.bindings;
    },
    initial: () => stepper.initial(),
    say: (before, transition) => stepper.say(before, transition),
    isOutside: (state) => stepper.isOutside?.(state) ?? false,
    key: once((state) => stepper.key(state)),
    successors: once((state) => stepper.successors(state)),
    test(predicate, state) {
      if (!tests.has(predicate))
        tests.set(
          predicate,
          once((one) => stepper.test(predicate, one)),
        );
      return tests.get(predicate)?.(state) as boolean;
    },
  };
  REMEMBERING.set(stepper, made);
  return made;
}
