import type { Stepper } from "../../model/definition.ts";
import { settlesAt } from "../../model/run/properties.ts";
import type { Run } from "../../model/run/replay.ts";
import type { Goal } from "../checklist.ts";

/**
 * The first initial state that breaks a goal, as a run of no steps. It is only for the goals whose initial states the
 * search does not judge: a refinement, and an invariant under a constraint.
 */
export function badStartOf(stepper: Stepper, { property, stepBit }: Goal): Run | undefined {
  if (stepBit < 0) return undefined;
  const runs = stepper.initial().map((state) => ({ states: [state], transitions: [] }));
  return runs.find((run) => settlesAt(stepper, property, run, 0));
}
