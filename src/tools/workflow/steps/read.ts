// Works out which step follows which, and refuses an order that is ambiguous or has no bound.
import { Flow, targetsOf } from "../../../../models/workflow/flow.ts";
import { MOST_VISITS, unroll } from "../../../../models/workflow/visits.ts";
import { END, FAIL, type WorkflowStep } from "../../../../models/workflow/workflow.ts";
import { unknownChoice } from "../../../base/errors.ts";
import { type Locate, refusal } from "../problems.ts";
import { checkEach, checkFields, idsIn, type Refuse, type Written, withDefaults } from "../written.ts";

export function readSteps(written: Written, locate: Locate): WorkflowStep[] {
  const { onCancel } = written;
  const ids = idsIn(written, locate);
  const filled = written.steps.map((step) => withWaitTimeout(withDefaults(step)));
  if (written.runtime.type) {
    const message = "type is a setting of Step Functions, and this workflow is not a state machine.";
    throw refusal([{ path: ["runtime", "type"], message }], locate);
  }
  if (onCancel !== undefined && ![...ids, END, FAIL].includes(onCancel)) {
    throw refusal([{ path: ["onCancel"], message: unknownChoice("step", onCancel, [...ids, FAIL]).message }], locate);
  }
  checkEach(filled, locate, (step, refuse) => {
    checkNames(step, ids, refuse);
    checkFields(step, filled, refuse);
  });

  const steps: WorkflowStep[] = [];
  checkEach(filled, locate, (step, refuse, index) => {
    const isPlaced = written.steps[index].needs !== undefined || step.firstOf !== undefined;
    steps.push({
      ...step,
      needs: isPlaced ? statedNeeds(step, filled, refuse) : impliedNeeds(filled, index, onCancel, refuse),
    });
  });
  refuseCircle(steps, locate);
  const flow = new Flow({ steps, onCancel });
  if (flow.roots.length === 0) {
    const message = `No step begins the run, since "${ids[0]}" waits to be sent to. Put the step that begins it first.`;
    throw refusal([{ path: ["steps", 0], message }], locate);
  }
  checkEach(steps, locate, (step, refuse, index) => {
    const isUnmeantRoot = index > 0 && written.steps[index].needs === undefined && flow.roots.includes(step.id);
    if (isUnmeantRoot && !step.undoes) refuse(unmeantRoot(step.id));
    else checkPlace(step, flow, refuse);
  });
  if (unroll(flow, steps, onCancel).length > MOST_VISITS) {
    const message = `With its loops and items written out, this passes the limit of ${MOST_VISITS} visits. Lower maxVisits or items.`;
    throw refusal([{ path: ["steps"], message }], locate);
  }
  return steps;
}

/** A step that only waits has no attempt to time out, so its timeout is that of the wait. */
function withWaitTimeout(step: WorkflowStep): WorkflowStep {
  const { timeout, onTimeout, ...rest } = step;
  if (!timeout || !step.approval || step.approval.timeout || step.effect !== "none") return step;
  const to = step.approval.onTimeout ?? onTimeout ?? step.onError;
  return { ...rest, approval: { ...step.approval, timeout, ...(to && { onTimeout: to }) } };
}

function checkNames(step: WorkflowStep, ids: readonly string[], refuse: Refuse): void {
  const { id, needs, firstOf = [], next, oneOf = [], onError, onTimeout, approval } = step;
  const check = (name: string | undefined, known: readonly string[], ...path: PropertyKey[]): void => {
    if (name === undefined || known.includes(name)) return;
    const others = known.filter((other) => other !== id);
    refuse(unknownChoice("step", name, others).message, ...path);
  };
  const places = [...ids, END, FAIL];
  for (const [field, names] of Object.entries({ needs, firstOf }))
    names.forEach((name, at) => void check(name, ids, field, at));
  oneOf.forEach((name, at) => void check(name, places, "oneOf", at));
  for (const [field, name] of Object.entries({ next, onError, onTimeout })) check(name, places, field);
  for (const field of ["onReject", "onTimeout"] as const)
    check((approval || undefined)?.[field], places, "approval", field);
  if (next && step.oneOf) refuse(`"${id}" has both next and oneOf. Keep one.`, "next");
  if (needs.length > 0 && step.firstOf) refuse(`"${id}" has both needs and firstOf. Keep one.`, "firstOf");
  if (step.key === "per-run")
    refuse("per-run is for a state machine. If a repeated start makes a new key, write per-attempt.", "key");
}

/** A step may name the choice that leads to it as what it needs. It still runs only when it is chosen. */
function statedNeeds({ id, needs }: WorkflowStep, steps: readonly WorkflowStep[], refuse: Refuse): readonly string[] {
  const chooser = steps.find((other) => needs.includes(other.id) && other.oneOf?.includes(id));
  if (chooser && needs.length > 1) {
    refuse(
      `"${id}" is a choice of "${chooser.id}", and cannot wait for other steps too. Put the join in a step after it.`,
      "needs",
    );
  }
  return chooser ? [] : needs;
}

/** A step follows the one before it, unless that says where it goes, or this one waits to be sent to. */
function impliedNeeds(
  steps: readonly WorkflowStep[],
  index: number,
  onCancel: string | undefined,
  refuse: Refuse,
): string[] {
  if (index === 0) return [];
  const [before, { id, undoes }] = [steps[index - 1], steps[index]];
  const isSentTo = id === onCancel || steps.some((other) => targetsOf(other).includes(id));
  if (before.next || before.oneOf) {
    if (!isSentTo)
      refuse(
        `Nothing leads to "${id}", since "${before.id}" says where it goes. Send a step here, or give "${id}" needs.`,
      );
    return [];
  }
  if (undoes && isSentTo) return [];
  const divertsHere = (other: WorkflowStep): boolean => targetsOf({ ...other, next: undefined }).includes(id);
  const source = id === onCancel ? "onCancel" : steps.slice(0, index).find(divertsHere)?.id;
  const isJoined = steps.some(({ needs, firstOf = [] }) => [...needs, ...firstOf].includes(before.id));
  if (source !== undefined && isJoined) return [];
  const advice = `Write next: ${id} on "${before.id}" if it does, or else next: end or its own next step.`;
  if (source !== undefined)
    refuse(`"${source}" can send the run to "${id}". Does "${id}" also follow "${before.id}"? ${advice}`);
  else if (undoes)
    refuse(
      `Nothing sends the run to the undo "${id}". Write onError: ${id} on a step that can fail, or next: ${id} on "${before.id}".`,
    );
  return [before.id];
}

function refuseCircle(steps: readonly WorkflowStep[], locate: Locate): void {
  const indexOf = new Map(steps.map(({ id }, index) => [id, index]));
  const cleared = new Set<string>();
  const search = (id: string, trail: readonly string[]): string[] | undefined => {
    if (trail.includes(id)) return [...trail.slice(trail.indexOf(id)), id];
    if (cleared.has(id)) return undefined;
    const { needs, firstOf = [] } = steps[indexOf.get(id) as number];
    for (const need of [...needs, ...firstOf]) {
      const circle = search(need, [...trail, id]);
      if (circle) return circle;
    }
    cleared.add(id);
    return undefined;
  };
  for (const { id } of steps) {
    const circle = search(id, []);
    if (!circle) continue;
    const hint = circle.length > 2 ? " A step without needs follows the step before it; needs: [] frees it." : "";
    const message = `The needs are circular: ${circle.join(" needs ")}.${hint} For a loop, go back with next or oneOf.`;
    throw refusal([{ path: ["steps", indexOf.get(circle[0]) as number, "needs"], message }], locate);
  }
}

function unmeantRoot(id: string): string {
  return `Only a step that follows "${id}" leads to it. Move "${id}" below that step and give it a next, or write needs: [] if a branch begins here.`;
}

function checkPlace({ id, needs, maxVisits, undoes }: WorkflowStep, flow: Flow, refuse: Refuse): void {
  const back = [...flow.backs].find(({ to }) => to === id);
  const heads = [...flow.backs].map(({ to }) => to).filter((head) => flow.loopOf(head).has(id));
  if (!flow.order.includes(id))
    refuse(`No run comes to "${id}". Send a step here that can end that way, or remove it.`);
  else if (undoes && flow.roots.includes(id))
    refuse(`Nothing sends the run to the undo "${id}". Write onError: ${id} on a step that can fail.`);
  else if (back && needs.length > 1 && needs.includes(back.from))
    refuse(`The join "${id}" needs "${back.from}", which comes only after it.`, "needs");
  else if (back && !maxVisits)
    refuse(`"${back.from}" goes back to "${id}", in a loop with no bound. Write maxVisits: 2 on "${id}".`);
  else if (!back && maxVisits) {
    const advice = heads.length > 0 ? `Put it on "${heads[0]}", where the loop begins.` : "Remove it.";
    refuse(`"${id}" has maxVisits, but no step goes back to it. ${advice}`, "maxVisits");
  }
}
