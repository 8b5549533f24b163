import type { Definition, Predicate } from "../../model/definition.ts";
import { Rules } from "../../model/rules.ts";
import { DirectMachine } from "./direct.ts";
import { LearningMachine, type Thresholds } from "./learning.ts";
import type { Machine } from "./machine.ts";
import { SystemMachine } from "./system.ts";

/** A new machine for a model, to be used by one thread. */
export function machineFor(
  { dynamics }: Definition,
  predicates: readonly Predicate[],
  { cache = true, tuning = {} }: { readonly cache?: boolean; readonly tuning?: Thresholds } = {},
): Machine {
  if (dynamics.kind === "system") return new SystemMachine(dynamics.stepper(), predicates);
  const thresholds = cache ? tuning : { warmUp: Number.POSITIVE_INFINITY };
  return new LearningMachine(new DirectMachine(new Rules(dynamics), predicates), thresholds);
}
