import type { Definition, Stepper } from "./definition.ts";
import { Rules } from "./rules.ts";

/** A new stepper for a model. */
export function stepperFor({ dynamics }: Definition): Stepper {
  return dynamics.kind === "schema" ? new Rules(dynamics) : dynamics.stepper();
}
