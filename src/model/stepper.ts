import type { Definition, Stepper } from "./definition.ts";
import { SchemaStepper } from "./schema/stepper.ts";

/** A new stepper for a model. */
export function stepperFor({ dynamics }: Definition): Stepper {
  return dynamics.kind === "schema" ? new SchemaStepper(dynamics) : dynamics.stepper();
}
