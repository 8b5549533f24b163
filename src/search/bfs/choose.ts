import type { Dynamics, Predicate } from "../../model/definition.ts";
import type { ScenarioStepper } from "../../model/scenario/stepper.ts";
import { FIRST_ROOM } from "../../model/schema/slots.ts";
import type { SchemaStepper } from "../../model/schema/stepper.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import type { Thresholds } from "../cache/expander.ts";
import { SchemaExpander } from "../cache/schema-expander.ts";
import type { Expander, StoreView } from "../expand/expander.ts";
import { ScenarioExpander } from "../expand/scenario.ts";
import { SystemExpander } from "../systems/expander.ts";

/** A new expander for a model, to be used by one thread. Only a system needs a `store`. */
export function expanderFor(
  dynamics: Dynamics,
  predicates: readonly Predicate[],
  {
    cache,
    room = FIRST_ROOM,
    tuning = {},
  }: { readonly cache: boolean; readonly room?: number; readonly tuning?: Thresholds },
  store?: StoreView,
): Expander {
  const stepper = dynamics.stepper(room);
  if (dynamics.isAsync) return new ScenarioExpander(stepper as ScenarioStepper, predicates);
  if (dynamics.shape === undefined) return new SystemExpander(stepper as SystemStepper, predicates, store as StoreView);
  const thresholds = cache ? tuning : { warmUp: Number.POSITIVE_INFINITY };
  return new SchemaExpander(stepper as SchemaStepper, predicates, thresholds);
}
