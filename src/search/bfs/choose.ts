import type { Dynamics, Predicate } from "../../model/definition.ts";
import type { ScenarioStepper } from "../../model/scenario/stepper.ts";
import { FIRST_ROOM } from "../../model/schema/slots.ts";
import type { SchemaStepper } from "../../model/schema/stepper.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import type { Thresholds } from "../cache/expander.ts";
import { SchemaExpander } from "../cache/schema-expander.ts";
import type { Expander } from "../expand/expander.ts";
import { ScenarioExpander } from "../expand/scenario.ts";
import { SystemExpander } from "../expand/system.ts";

/** A new expander for a model, to be used by one thread. States that do not pack are kept as they are. */
export function expanderFor(
  dynamics: Dynamics,
  predicates: readonly Predicate[],
  {
    cache,
    room = FIRST_ROOM,
    tuning = {},
  }: { readonly cache: boolean; readonly room?: number; readonly tuning?: Thresholds },
): Expander {
  const stepper = dynamics.stepper(room);
  if (dynamics.isAsync) return new ScenarioExpander(stepper as ScenarioStepper, predicates);
  if (dynamics.shape === undefined) return new SystemExpander(stepper as SystemStepper, predicates);
  const thresholds = cache ? tuning : { warmUp: Number.POSITIVE_INFINITY };
  return new SchemaExpander(stepper as SchemaStepper, predicates, thresholds);
}
