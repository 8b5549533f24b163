import type { Definition, Predicate } from "../../model/definition.ts";
import { SchemaStepper } from "../../model/schema/stepper.ts";
import { PlainExpander } from "../expand/plain.ts";
import { CachingExpander, type Thresholds } from "../cache/expander.ts";
import type { Expander } from "../expand/expander.ts";
import { SystemExpander } from "../expand/system.ts";

/** A new machine for a model, to be used by one thread. */
export function expanderFor(
  { dynamics }: Definition,
  predicates: readonly Predicate[],
  { cache = true, tuning = {} }: { readonly cache?: boolean; readonly tuning?: Thresholds } = {},
): Expander {
  if (dynamics.kind === "system") return new SystemExpander(dynamics.stepper(), predicates);
  const thresholds = cache ? tuning : { warmUp: Number.POSITIVE_INFINITY };
  return new CachingExpander(new PlainExpander(new SchemaStepper(dynamics), predicates), thresholds);
}
