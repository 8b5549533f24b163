import type { Predicate } from "../../model/definition.ts";
import type { SchemaStepper } from "../../model/schema/stepper.ts";
import type { Batch } from "../expand/batch.ts";
import type { Expander, Tester } from "../expand/expander.ts";
import { PlainExpander } from "../expand/plain.ts";
import { CachingExpander, type Thresholds } from "./expander.ts";

/** The expander of a model with a schema. */
export class SchemaExpander extends CachingExpander implements Expander {
  readonly stepper: SchemaStepper;
  readonly packing: Expander["packing"];
  private readonly thresholds: Thresholds;

  constructor(stepper: SchemaStepper, predicates: readonly Predicate[], thresholds: Thresholds) {
    super(new PlainExpander(stepper.runs, predicates), thresholds);
    this.stepper = stepper;
    this.packing = stepper.runs.calls;
    this.thresholds = thresholds;
  }

  initial(batch: Batch): void {
    for (const state of this.stepper.initial()) {
      const to = batch.add(-1);
      this.stepper.codec.pack(state, batch.words, to);
    }
  }

  /** A packed step is a state of a model with no actions, so it gets a cache and spot checks as any other does. */
  testerOf(predicates: readonly Predicate[], of: "states" | "steps"): Tester {
    const { stepper, thresholds } = this;
    if (of === "states") return new CachingExpander(new PlainExpander(stepper.runs, predicates, false), thresholds);
    const packed = predicates.map((predicate) => stepper.onPackedStep(predicate));
    return new CachingExpander(new PlainExpander(stepper.stepRuns, packed), thresholds);
  }
}
