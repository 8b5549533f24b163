// Settings that win over a workflow's own: `runtime.workers`, `steps.pay.effect`.
import { FOREVER } from "../../../models/workflow/duration.ts";
import { Flow } from "../../../models/workflow/flow.ts";
import { RUNTIME_FIELDS, type Workflow, type WorkflowStep } from "../../../models/workflow/workflow.ts";
import { RmcError, unknownChoice } from "../../base/errors.ts";
import type { Params, ParamValue } from "../../model/family.ts";
import { normalizeWorkflow } from "./normalize.ts";
import { readWith, refusal } from "./problems.ts";
import { runtimeSchema, STEP_FIELDS, stepSchema, WAIT_FIELDS } from "./schema.ts";
import { spelt } from "./values.ts";

const RUNTIME_NAMES = [...Object.keys(RUNTIME_FIELDS), "type"];
/** A setting has one value, so it cannot give a list. */
const LISTS = ["needs", "firstOf", "oneOf"];
const STEP_NAMES = [
  ...STEP_FIELDS.filter((field) => !LISTS.includes(field)),
  ...WAIT_FIELDS.map((field) => `approval.${field}`),
];
const WHERE = "With these settings";

export function withOverrides(workflow: Workflow, settings: Params): Workflow {
  const runtime = { ...workflow.runtime };
  const steps = new Map(workflow.steps.map((step) => [step.id, step]));
  const changes = new Map<string, Partial<WorkflowStep>>();
  let { onCancel } = workflow;
  for (const [name, value] of Object.entries(settings)) {
    if (value === undefined) continue;
    const locate = (): string => `${name}=${value}`;
    const { step, field } = targetOf(workflow, name);
    if (field === "onCancel") onCancel = String(value);
    else if (step === undefined) Object.assign(runtime, readWith(runtimeSchema, { [field]: value }, locate));
    else {
      const written = writtenAs({ ...(steps.get(step) as WorkflowStep), ...changes.get(step) }, field, value, steps);
      changes.set(step, Object.assign(changes.get(step) ?? {}, readWith(stepSchema, written, locate)));
    }
  }
  const changed = workflow.steps.map((step) => withChanges(step, changes.get(step.id)));
  const result = normalizeWorkflow({ ...workflow, steps: changed, onCancel, runtime }, () => WHERE);
  if (!workflow.from) requireSameRoots(workflow, result);
  return result;
}

function writtenAs(
  { approval }: WorkflowStep,
  field: string,
  value: ParamValue,
  steps: ReadonlyMap<string, unknown>,
): object {
  const [, ofWait] = field.split(".");
  if (ofWait) return { approval: { ...approval, [ofWait]: value } };
  return { [field]: field === "undoes" && !steps.has(String(value)) ? String(value).split(",") : value };
}

/** Taking away a key takes away its life, and taking away an approval leaves nothing to fire before. */
function withChanges(step: WorkflowStep, changes: Partial<WorkflowStep> = {}): Partial<WorkflowStep> {
  const { effect, approval } = changes;
  return {
    ...step,
    ...(effect !== undefined && effect !== "keyed" && { key: "stable", keyTtl: FOREVER }),
    ...(approval !== undefined && !step.approval !== !approval && { fires: undefined }),
    ...changes,
  };
}

/** A step that needs nothing runs at once unless a route leads to it, so a change of routes could silently move it. */
function requireSameRoots(before: Workflow, after: Workflow): void {
  const [old, now] = [before, after].map((workflow) => new Flow(workflow).roots);
  const moved = [...now.filter((id) => !old.includes(id)), ...old.filter((id) => !now.includes(id))].at(0);
  if (moved === undefined) return;
  const message = now.includes(moved)
    ? `Nothing leads to "${moved}" any more.`
    : `"${moved}" would no longer begin the run.`;
  throw refusal([{ path: [], message }], () => WHERE);
}

function targetOf({ steps }: Workflow, name: string): { step?: string; field: string } {
  const ids = steps.map((step) => step.id);
  const stepNamed = (id = ""): string | undefined =>
    ids.find((other) => other.trim().normalize() === id.trim().normalize());
  // A step may itself be called "approval", or end in ".approval".
  const readings = [/^steps\.(.+?)\.((?:approval\.)?[^.]+)$/is, /^steps\.(.+)\.([^.]+)$/is].map(
    (form) => form.exec(name) ?? [],
  );
  const [, id, ofStep] = readings.find(([, step]) => stepNamed(step)) ?? readings[0];
  if (id !== undefined) {
    if (!stepNamed(id)) throw unknownChoice("step", id, ids);
    const field = spelt(ofStep, STEP_NAMES);
    if (field === undefined) throw unknownChoice("step-setting", ofStep, STEP_NAMES);
    return { step: stepNamed(id), field };
  }
  if (spelt(name, ["onCancel"])) return { field: "onCancel" };
  const field = spelt(name.replace(/^runtime\./i, ""), RUNTIME_NAMES);
  if (field !== undefined && /^runtime\./i.test(name)) return { field };
  const names = RUNTIME_NAMES.map((known) => `runtime.${known}`);
  const { code, message } = unknownChoice("parameter", name, field === undefined ? names : [`runtime.${field}`]);
  throw new RmcError(
    code,
    `${message}\nA step's field is set as steps.ID.FIELD, such as steps.${ids[0] ?? "pay"}.effect.`,
  );
}
