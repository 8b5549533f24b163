// The properties of a user's workflow.
import { hasFired } from "./effects.ts";
import { awaitedBy, hasEnded, hasFailed, stuckSteps } from "./endings.ts";
import type { Gate } from "./gates.ts";
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import { ABOUT, HELD, propertyId } from "./property-kinds.ts";
import type { State, WorkflowModel } from "./state.ts";
import { firesOutside } from "./workflow.ts";
import { effectOf } from "./world.ts";

export function withWorkflowProperties(run: WorkflowModel, plan: WorkflowPlan): WorkflowModel {
  const ofSteps = [withOnce, withApproved, withUndone, withUndo];
  let model = run;
  for (const [id, visits] of visitsByStep(plan)) {
    if (visits[0].effect !== "none") model = ofSteps.reduce((so, add) => add(so, plan, id, visits), model);
  }
  return model.eventuallyAlways("LIVE", (s) => stuckSteps(plan, s).length === 0, {
    ...ABOUT.LIVE(),
    explain: (s) => whyStuck(plan, s),
  });
}

/** Adds a property for each step that `inDoubt: hold` applies to, which holds if the step can be held. */
export function withHoldWitnesses(run: WorkflowModel, plan: WorkflowPlan): WorkflowModel {
  const steps =
    plan.runtime.inDoubt === "hold" ? [...visitsByStep(plan)].filter(([, [first]]) => firesOutside(first)) : [];
  return steps.reduce(
    (model, [of, visits]) =>
      model.reachable(HELD + of, (s) => visits.some(({ id, branch }) => s.branches[branch].held === id)),
    run,
  );
}

function visitsByStep({ steps }: WorkflowPlan): Map<string, PlannedStep[]> {
  const visits = new Map<string, PlannedStep[]>();
  for (const step of steps) visits.set(step.of, [...(visits.get(step.of) ?? []), step]);
  return visits;
}

function withOnce(model: WorkflowModel, _: WorkflowPlan, id: string, visits: readonly PlannedStep[]): WorkflowModel {
  const ids = new Set<string | null>(visits.map((visit) => visit.id));
  return model.invariant(propertyId("EO", id), (s) => !ids.has(s.repeated), {
    ...ABOUT.EO(id),
    explain: () => `${id} fires twice`,
  });
}

/** Without routes, an effect that has fired stays in the state. With them it may be forgotten, so it is judged as it lands. */
function withApproved(
  model: WorkflowModel,
  plan: WorkflowPlan,
  id: string,
  visits: readonly PlannedStep[],
): WorkflowModel {
  if (visits.every((visit) => plan.gatesOf(visit).length === 0)) return model;
  const missing = (s: State): string | undefined => {
    const visit = plan.isRouted ? visits.find((one) => s.landed === one.id) : visits[0];
    const gate = visit && plan.gatesOf(visit).find((one) => isUnmet(plan, s, one));
    return gate && (plan.isRouted || hasFired(s, visits[0])) ? gate.id : undefined;
  };
  return model.invariant(propertyId("APPROVED", id), (s) => missing(s) === undefined, {
    ...ABOUT.APPROVED(id),
    explain: (s) => `${id} fires though nobody has approved ${missing(s) === id ? "it" : missing(s)}`,
  });
}

function isUnmet(plan: WorkflowPlan, s: State, { id, isRequired, leadsOn, standIns }: Gate): boolean {
  const approval = s.approvals[id];
  if (approval.granted) return false;
  if (!plan.isRouted) return true;
  const isEdgeTaken = approval.stored || plan.workers.some((worker) => s.workers[worker].answer === id);
  if (isEdgeTaken && approval.refusal === null) return true;
  return (isRequired || (isEdgeTaken && leadsOn)) && !standIns.some((other) => s.approvals[other].granted);
}

function withUndone(
  model: WorkflowModel,
  plan: WorkflowPlan,
  id: string,
  visits: readonly PlannedStep[],
): WorkflowModel {
  const effects = plan.world.undoable.filter((effect) => visits.some((visit) => effectOf(visit) === effect));
  if (effects.length === 0) return model;
  const isLeft = (s: State): boolean =>
    effects.some((effect) => s.standing?.[effect]) &&
    !plan.world.undos.some((undo) => s.failedUndos?.[undo]) &&
    hasFailed(s) &&
    hasEnded(plan, s);
  return model.invariant(propertyId("UNDONE", id), (s) => !isLeft(s), {
    ...ABOUT.UNDONE(id),
    explain: () => `the run has failed, and ${id} is not undone`,
  });
}

function withUndo(model: WorkflowModel, plan: WorkflowPlan, id: string, visits: readonly PlannedStep[]): WorkflowModel {
  if (!visits.some(({ undoes, endings }) => undoes && ("error" in endings || "timeout" in endings))) return model;
  const own = visits.flatMap((visit) => plan.world.undoneBy(visit.id));
  // In a run that has failed, this property stands in for every UNDONE.
  const left = (s: State): string | undefined =>
    s.failedUndos?.[id] && hasEnded(plan, s)
      ? (hasFailed(s) ? plan.world.undoable : own).find((effect) => s.standing?.[effect])
      : undefined;
  return model.invariant(propertyId("UNDO", id), (s) => left(s) === undefined, {
    ...ABOUT.UNDO(id),
    explain: (s) => `${id} fails for good, and ${left(s)} is not undone`,
  });
}

function whyStuck(plan: WorkflowPlan, s: State): string {
  const reasonOf = (step: PlannedStep): string => {
    const { id, branch, approval } = step;
    const awaited = plan.isRouted ? awaitedBy(plan, s, step) : [];
    if (awaited.length > 0) return `${id} waits for ${awaited.join(" and ")}, which this run never comes to`;
    if (plan.isRouted && approval && s.approvals[id].refusal === "missed")
      return `${id} waits for an answer that was lost`;
    return s.branches[branch].claim === "abandoned"
      ? `${id} stays claimed by a worker that crashed`
      : `${id} never finishes`;
  };
  return stuckSteps(plan, s).map(reasonOf).join("; ") || "the run never settles";
}
