import type { Definition, Stepper } from "./definition.ts";
import { Rules } from "./rules.ts";

/** A new stepper for a model. */
export function stepperFor({ dynamics }: Definition): Stepper {
  return new Rules(dynamics);
}
