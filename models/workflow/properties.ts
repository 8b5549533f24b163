// The properties of a user's workflow.
import { hasFired } from "./effects.ts";
import { gatesIn } from "./order.ts";
import type { WorkflowPlan } from "./plan.ts";
import type { State, WorkflowModel } from "./state.ts";
import { stuckSteps } from "./store.ts";
import { firesOutside, type WorkflowStep } from "./workflow.ts";

/** What starts the id of a hold's witness. A hold is worth knowing of, but it breaks nothing. */
export const HELD = "HELD:";

/** For each step, the ids of its own properties. */
export function propertiesIn(steps: readonly WorkflowStep[]): string[][] {
  const gates = gatesIn(steps);
  return steps.map(({ id, effect }) => [
    ...(effect === "none" ? [] : [`EO:${id}`]),
    ...(gates.get(id)?.length ? [`APPROVED:${id}`] : []),
  ]);
}

export function withWorkflowProperties(run: WorkflowModel, plan: WorkflowPlan): WorkflowModel {
  const gates = gatesIn(plan.steps);
  let model = run;
  for (const step of plan.steps) {
    const { id } = step;
    if (step.effect === "none") continue;
    model = model.invariant(`EO:${id}`, (s) => s.repeated !== id, {
      name: "effect exactly-once",
      summary: `The effect of ${id} never happens twice.`,
      explain: () => `${id} fires twice`,
    });
    const approvals = gates.get(id) ?? [];
    if (approvals.length === 0) continue;
    const unanswered = (s: State): string | undefined => approvals.find((gate) => !s.approvals[gate].granted);
    model = model.invariant(`APPROVED:${id}`, (s) => !hasFired(s, step) || unanswered(s) === undefined, {
      name: "approved first",
      summary: `The effect of ${id} happens only after each approval that it lies behind has had its own answer.`,
      explain: (s) => `${id} fires though nobody has approved ${unanswered(s) === id ? "it" : unanswered(s)}`,
    });
  }
  return model.eventuallyAlways("LIVE", (s) => stuckSteps(plan, s).length === 0, {
    name: "every branch ends",
    summary: "Every branch finishes, or is held for an operator.",
    explain: (s) => whyStuck(plan, s),
  });
}

/** Adds a property for each step that `inDoubt: hold` applies to, which holds if the step can be held. */
export function withHoldWitnesses(run: WorkflowModel, plan: WorkflowPlan): WorkflowModel {
  const steps = plan.runtime.inDoubt === "hold" ? plan.steps.filter(firesOutside) : [];
  return steps.reduce(
    (model, { id, branch }) => model.reachable(HELD + id, (s) => s.branches[branch].held === id),
    run,
  );
}

function whyStuck(plan: WorkflowPlan, s: State): string {
  const reasons = stuckSteps(plan, s).map(({ id, branch }) =>
    s.branches[branch].claim === "abandoned" ? `${id} stays claimed by a worker that crashed` : `${id} never finishes`,
  );
  return reasons.join("; ") || "the run never settles";
}
