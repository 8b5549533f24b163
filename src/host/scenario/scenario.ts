import { refuseStray } from "../../base/options.ts";
import { declaredAt } from "../../model/declaration.ts";
import { Model } from "../../model/model.ts";
import { type Plan, planOf } from "../../model/scenario/plan.ts";
import type { ScenarioSpec, ScenarioState, ServicesOf } from "../../model/scenario/spec.ts";
import { noThrow, scenarioDynamics } from "../../model/scenario/stepper.ts";

/** Starts a model whose steps are those of real async code. Add properties by chaining. */
export function scenario<Made extends Record<string, unknown>, Results extends Record<string, unknown>>(
  spec: ScenarioSpec<Made, Results>,
  ...stray: never[]
): Model<ScenarioState<ServicesOf<Made>, Results>, "NO-THROW"> {
  const site = new Error();
  refuseStray(stray, declaredAt(site, "scenario"));
  return scenarioOf(planOf(spec, site));
}

export function scenarioOf<S>(plan: Plan): Model<S, "NO-THROW"> {
  // The sandbox needs much of Node, which importing rmc should not wait for.
  const open = async () => new (await import("./runtime.ts")).Runtime(plan).open();
  return new Model({ dynamics: scenarioDynamics(plan, open), properties: [noThrow(plan)] });
}
