import type { Dynamics, Predicate } from "../../model/definition.ts";
import type { ScenarioStepper } from "../../model/scenario/stepper.ts";
import type { SchemaStepper } from "../../model/schema/stepper.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import { CachingExpander, type Thresholds } from "../cache/expander.ts";
import type { Expander } from "../expand/expander.ts";
import { PlainExpander } from "../expand/plain.ts";
import { ScenarioExpander } from "../expand/scenario.ts";
import { SystemExpander } from "../expand/system.ts";

/** A new expander for a model, to be used by one thread. States that do not pack are kept as they are. */
export function expanderFor(
  dynamics: Dynamics,
  predicates: readonly Predicate[],
  { cache, tuning = {} }: { readonly cache: boolean; readonly tuning?: Thresholds },
): Expander {
  const stepper = dynamics.stepper();
  if (dynamics.isAsync) return new ScenarioExpander(stepper as ScenarioStepper, predicates);
  if (dynamics.shape === undefined) return new SystemExpander(stepper as SystemStepper, predicates);
  const thresholds = cache ? tuning : { warmUp: Number.POSITIVE_INFINITY };
  return new CachingExpander(new PlainExpander(stepper as SchemaStepper, predicates), thresholds);
}
