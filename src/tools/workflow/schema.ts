// The fields of a workflow file. Nothing here fills in a default, so what a user wrote can be told from what is implied.
import { z } from "zod";
import { FOREVER } from "../../../models/workflow/duration.ts";
import {
  DEFAULT_RUNTIME,
  EFFECTS,
  FIRES,
  KEYS,
  RUNTIME_FIELDS,
  type Workflow,
  type WorkflowRuntime,
  type WorkflowStep,
} from "../../../models/workflow/workflow.ts";
import { isPlainObject } from "../../base/show.ts";
import type { ParamValue } from "../../model/family.ts";
import { booleanOf, booleanProblem, count, duration, fields, flag, got, keyword, name } from "./values.ts";

export const MOST_STEPS = 200;

/** A workflow as a file or a program gives it. Only `steps` and each `id` are required. */
export interface WorkflowInput {
  readonly version?: 1;
  readonly name?: Workflow["name"];
  readonly draft?: Workflow["draft"];
  readonly steps: readonly StepInput[];
  readonly runtime?: Partial<WorkflowRuntime>;
}

export interface StepInput extends Partial<Omit<WorkflowStep, "approval">> {
  readonly id: string;
  readonly approval?: boolean | { readonly maxWait?: string };
}

const belong = (names: readonly string[], where: string): Record<string, string> =>
  Object.fromEntries(names.map((field) => [field, where]));

const STEP_FIELDS = ["needs", "effect", "key", "keyTtl", "approval", "fires"] as const;
const IN_RUNTIME = belong(Object.keys(RUNTIME_FIELDS), "under runtime");
const IN_STEP = belong(STEP_FIELDS, "in a step");

const wait = fields("an approval", { maxWait: duration("maxWait") }, IN_STEP);

const approval = z.preprocess((value, context) => {
  if (isPlainObject(value)) return value;
  const isOn = booleanOf(value);
  if (isOn !== undefined) return isOn ? {} : null;
  context.addIssue({ code: "custom", message: booleanProblem("approval", value, ", or { maxWait: 3d }") });
}, wait.nullable());

const needs = z.preprocess(
  (value, context) => {
    if (value !== null) return Array.isArray(value) ? value : [value];
    context.addIssue({ code: "custom", message: "needs has no value. Write needs: [] for a step that needs nothing." });
  },
  z.array(name("Each of needs")),
);

export const stepSchema = fields(
  "a step",
  {
    id: name("id"),
    needs,
    effect: keyword("effect", EFFECTS),
    key: keyword("key", KEYS),
    keyTtl: duration("keyTtl"),
    approval: approval.transform((value) => (value ? { maxWait: value.maxWait ?? FOREVER } : (false as const))),
    fires: keyword("fires", FIRES),
  },
  { ...IN_RUNTIME, maxWait: "under approval, as in approval: { maxWait: 3d }" },
  { name: "id", dependsOn: "needs", after: "needs", idempotent: "effect", ttl: "keyTtl", interrupt: "approval" },
);

const settings = Object.entries(RUNTIME_FIELDS).map(([field, takes]): [string, z.ZodType<ParamValue>] => {
  if ("choices" in takes) return [field, keyword(field, takes.choices)];
  if ("min" in takes) return [field, count(field, takes)];
  return [field, typeof DEFAULT_RUNTIME[field as keyof WorkflowRuntime] === "boolean" ? flag(field) : duration(field)];
});

const SYNONYMS = { replicas: "workers", concurrency: "workers", duplicates: "deliveries", lock: "claim" };
export const runtimeSchema = fields("the runtime", Object.fromEntries(settings), IN_STEP, SYNONYMS);

const steps = z.preprocess((value, context) => {
  const refuse = (message: string): void => context.addIssue({ code: "custom", message });
  if (!Array.isArray(value) || value.length === 0)
    refuse(`steps must list a step, such as "- id: pay"; ${got(value)}.`);
  else if (value.length > MOST_STEPS) refuse(`There are ${value.length} steps; the limit is ${MOST_STEPS}.`);
  return value;
}, z.array(stepSchema));

export const fileSchema = fields(
  "a workflow",
  {
    name: name("name"),
    draft: flag("draft"),
    steps,
    // A `runtime:` whose lines are all commented out sets nothing.
    runtime: runtimeSchema.nullable(),
    version: count("version", { min: 1, max: 1 }),
    $schema: z.unknown(),
  },
  { ...IN_RUNTIME, ...IN_STEP },
  { nodes: "steps", tasks: "steps", jobs: "steps" },
);
