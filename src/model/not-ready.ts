// A stepper is synchronous, and a scenario's code is not. So a scenario's stepper answers from what has already run,
// and otherwise says what must run first. Whoever can wait does that, and asks again.
import { recogniseCopies } from "../base/copies.ts";
import { RmcError } from "../base/errors.ts";
import type { Definition, Stepper } from "./definition.ts";

/** Thrown by `initial` or `successors`. It is no `Error`, because a stack would cost more than most of the work. */
export class NotReady {
  /** Runs the code. It never rejects for a fault of the user's: asking again throws that. */
  readonly work: () => Promise<void>;

  constructor(work: () => Promise<void>) {
    this.work = work;
  }
}
recogniseCopies(NotReady, "NotReady");

/** Tries `compute` until nothing is missing. It must be safe to repeat, and use the same stepper each time. */
export async function whenReady<T>(compute: () => T): Promise<T> {
  for (;;) {
    try {
      return compute();
    } catch (error) {
      if (!(error instanceof NotReady)) throw error;
      await error.work();
    }
  }
}

/** For whatever cannot wait. `advice` says what to use in its place. */
export function refuseScenario({ dynamics }: Definition, owner: string, advice: string): void {
  if (dynamics.isAsync) throw new RmcError("is-scenario", `${owner} cannot take a scenario. ${advice}`);
}

/** `whenReady`, with a new stepper for all of its tries. */
export function withStepper<T>({ dynamics }: Definition, compute: (stepper: Stepper) => T): Promise<T> {
  const stepper = dynamics.stepper();
  return whenReady(() => compute(stepper)).finally(() => stepper.close?.());
}
