import type { Definition, Predicate } from "../../model/definition.ts";
import { SchemaStepper } from "../../model/rules.ts";
import { PlainExpander } from "./direct.ts";
import { CachingExpander, type Thresholds } from "./learning.ts";
import type { Expander } from "./machine.ts";
import { SystemExpander } from "./system.ts";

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
