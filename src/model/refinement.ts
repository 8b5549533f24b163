// `.refines`: every run of this model is, through a mapping, a run of another that may also stand still.
import { describeChanges } from "../base/compare.ts";
import { showFields } from "../base/show.ts";
import { refusePromise } from "./callbacks.ts";
import type { Dynamics, Stepper, StepSeen } from "./definition.ts";
import { Misuse, ModelError } from "./model-error.ts";
import type { Meaning } from "./property.ts";
import { misfit } from "./values/misfit.ts";

const MOST_REMEMBERED = 200_000;

/** The other model's constraints bound only its own search, so they are left out. */
export function refinementOf(other: Dynamics): Meaning {
  const abstract = new AbstractModel(other.amended?.({ constraints: [] }) ?? other);
  return ([map], about) => {
    const imageOf = (state: unknown): unknown => {
      const image = map(state);
      refusePromise(image, about.owner, about.site);
      return image;
    };
    return {
      initially: { ...about, test: (state) => abstract.isInitial(imageOf(state)) },
      predicate: {
        ...about,
        test: (view) => abstract.allows(imageOf((view as StepSeen).before), imageOf((view as StepSeen).after)),
      },
      explainRun(states) {
        const images = states.slice(-2).map((state) => abstract.normal(imageOf(state)));
        if (images.length === 1) return `no initial state of the other model has ${showFields(images[0]).join(", ")}`;
        return `no step of the other model has ${describeChanges(images[0], images[1]).join(", ")}`;
      },
    };
  };
}

class AbstractModel {
  private readonly dynamics: Dynamics;
  private started: { readonly stepper: Stepper; readonly initial: ReadonlySet<string> } | undefined;
  /** For the key of a state, those of its successors. */
  private readonly steps = new Map<string, string[]>();

  constructor(dynamics: Dynamics) {
    this.dynamics = dynamics;
  }

  isInitial(state: unknown): boolean {
    return this.start().initial.has(this.keyOf(state));
  }

  allows(before: unknown, after: unknown): boolean {
    const { steps } = this;
    const [from, to] = [this.keyOf(before), this.keyOf(after)];
    if (from === to) return true;
    if (steps.size === MOST_REMEMBERED) steps.clear();
    if (!steps.has(from)) {
      const { stepper } = this.start();
      steps.set(
        from,
        stepper.successorKeys?.(before) ?? stepper.successors(before).map(({ state }) => stepper.key(state)),
      );
    }
    return steps.get(from)?.includes(to) === true;
  }

  /** A state as the other model has it, with a set where an array stood for one. */
  normal(state: unknown): unknown {
    return this.dynamics.startingIn(state).stepper().initial()[0];
  }

  private keyOf(state: unknown): string {
    const { stepper } = this.start();
    try {
      return stepper.key(state);
    } catch (error) {
      const { shape } = this.dynamics;
      const problem = error instanceof ModelError && shape && misfit(shape, state);
      throw problem ? new Misuse("out-of-range", `maps a state outside the other model's schema: ${problem}.`) : error;
    }
  }

  private start(): NonNullable<AbstractModel["started"]> {
    if (this.started) return this.started;
    const stepper = this.dynamics.stepper();
    this.started = { stepper, initial: new Set(stepper.initial().map((state) => stepper.key(state))) };
    return this.started;
  }
}
