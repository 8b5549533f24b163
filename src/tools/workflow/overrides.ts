// Settings that win over a workflow's own: `runtime.workers`, `steps.pay.effect`.
import { FOREVER } from "../../../models/workflow/duration.ts";
import { RUNTIME_FIELDS, type Workflow, type WorkflowStep } from "../../../models/workflow/workflow.ts";
import { RmcError, unknownChoice } from "../../base/errors.ts";
import type { Params } from "../../model/family.ts";
import { normalizeWorkflow } from "./normalize.ts";
import { readWith } from "./problems.ts";
import { runtimeSchema, stepSchema } from "./schema.ts";
import { spelt } from "./values.ts";

const RUNTIME_NAMES = Object.keys(RUNTIME_FIELDS);
const STEP_NAMES = ["effect", "key", "keyTtl", "approval", "approval.maxWait", "fires"];

export function withOverrides(workflow: Workflow, settings: Params): Workflow {
  const runtime = { ...workflow.runtime };
  const changes = new Map<string, Partial<WorkflowStep>>();
  for (const [name, value] of Object.entries(settings)) {
    if (value === undefined) continue;
    const locate = (): string => `${name}=${value}`;
    const { step, field } = targetOf(workflow, name);
    if (step === undefined) Object.assign(runtime, readWith(runtimeSchema, { [field]: value }, locate));
    else {
      const given = field === "approval.maxWait" ? { approval: { maxWait: value } } : { [field]: value };
      changes.set(step, Object.assign(changes.get(step) ?? {}, readWith(stepSchema, given, locate)));
    }
  }
  const steps = workflow.steps.map((step) => withChanges(step, changes.get(step.id)));
  return normalizeWorkflow({ ...workflow, steps, runtime }, () => "With these settings");
}

/** Taking away a key takes away its life, and taking away an approval leaves nothing to fire before. */
function withChanges(step: WorkflowStep, changes: Partial<WorkflowStep> = {}): WorkflowStep {
  const { effect, approval } = changes;
  return {
    ...step,
    ...(effect !== undefined && effect !== "keyed" && { key: "stable", keyTtl: FOREVER }),
    ...(approval === false && { fires: "after-approval" }),
    ...changes,
  };
}

function targetOf({ steps }: Workflow, name: string): { step?: string; field: string } {
  const [, id, ofStep] = /^steps\.(.+?)\.((?:approval\.)?[^.]+)$/is.exec(name) ?? [];
  if (id !== undefined) {
    const ids = steps.map((step) => step.id);
    if (!ids.includes(id.normalize())) throw unknownChoice("step", id, ids);
    const field = spelt(ofStep, STEP_NAMES);
    if (field === undefined) throw unknownChoice("step-setting", ofStep, STEP_NAMES);
    return { step: id.normalize(), field };
  }
  const field = spelt(name.replace(/^runtime\./i, ""), RUNTIME_NAMES);
  if (field !== undefined && /^runtime\./i.test(name)) return { field };
  const names = RUNTIME_NAMES.map((known) => `runtime.${known}`);
  const { code, message } = unknownChoice("parameter", name, field === undefined ? names : [`runtime.${field}`]);
  throw new RmcError(code, `${message}\nA step's field is set as steps.ID.FIELD, such as steps.${steps[0].id}.effect.`);
}
