// The fields of a workflow file. Nothing here fills in a default, so what a user wrote can be told from what is implied.
import { z } from "zod";
import { FOREVER } from "../../../models/workflow/duration.ts";
import {
  DEFAULT_RUNTIME,
  EARLY,
  EFFECTS,
  ERRORS,
  FIRES,
  KEYS,
  RUNTIME_FIELDS,
  type StepApproval,
  TYPES,
  type Workflow,
  type WorkflowRuntime,
  type WorkflowStep,
} from "../../../models/workflow/workflow.ts";
import { isPlainObject } from "../../base/show.ts";
import type { ParamValue } from "../../model/family.ts";
import {
  booleanOf,
  booleanProblem,
  count,
  countOrForever,
  duration,
  fields,
  flag,
  given,
  got,
  keyword,
  name,
} from "./values.ts";

export const MOST_STEPS = 200;

/** A workflow as a file or a program gives it. It needs `steps`, each with an `id`, or else `from`. */
export interface WorkflowInput {
  readonly version?: 1;
  readonly name?: Workflow["name"];
  readonly draft?: Workflow["draft"];
  /** A definition in Amazon's States Language, or the path of one. */
  readonly from?: string | object;
  readonly steps?: readonly StepInput[];
  readonly onCancel?: Workflow["onCancel"];
  readonly runtime?: Partial<WorkflowRuntime>;
}

/** A definition in Amazon's States Language. */
export interface StateMachineInput {
  readonly StartAt: string;
  readonly States: object;
  readonly [field: string]: unknown;
}

export interface StepInput extends Partial<Omit<WorkflowStep, "approval">> {
  readonly id: string;
  readonly approval?: boolean | Partial<StepApproval>;
}

const belong = (names: readonly string[], where: string): Record<string, string> =>
  Object.fromEntries(names.map((field) => [field, where]));

const IN_RUNTIME = belong([...Object.keys(RUNTIME_FIELDS), "type"], "under runtime");
const AT_TOP = belong(["onCancel"], "at the top of the file");
export const WAIT_FIELDS = ["maxWait", "timeout", "onTimeout", "onReject", "early"] as const;
export const STEP_FIELDS = [
  ...["needs", "effect", "key", "keyTtl", "approval", "fires", "unapproved"],
  ...["firstOf", "next", "oneOf", "maxVisits", "items"],
  ...["errors", "retry", "retryDelay", "timeout", "onError", "onTimeout", "undoes", "tombstone"],
] as const;
const IN_STEP = belong(STEP_FIELDS, "in a step");

const wait = fields(
  "an approval",
  {
    maxWait: duration("maxWait"),
    timeout: duration("timeout"),
    onTimeout: name("onTimeout"),
    onReject: name("onReject"),
    early: keyword("early", EARLY),
  },
  IN_STEP,
  { onDeny: "onReject", rejected: "onReject", deadline: "timeout", expires: "timeout" },
);

const approval = z.preprocess((value, context) => {
  if (isPlainObject(value)) return value;
  const isOn = booleanOf(value);
  if (isOn !== undefined) return isOn ? {} : null;
  context.addIssue({ code: "custom", message: booleanProblem("approval", value, ", or { maxWait: 3d }") });
}, wait.nullable());

/** Steps by name. One needs no brackets. */
function names(field: string, least: number, advice: string): z.ZodType<string[]> {
  const list = z.preprocess(
    (value, context) => {
      const listed = Array.isArray(value) ? value : [value];
      const problem = value === null ? "has no value" : new Set(listed).size < least && "lists too few steps";
      if (problem) context.addIssue({ code: "custom", message: `${field} ${problem}. ${advice}` });
      return listed;
    },
    z.array(name(`Each of ${field}`)),
  );
  return list.transform((ids) => [...new Set(ids)]);
}

export const stepSchema = fields(
  "a step",
  {
    id: name("id"),
    needs: names("needs", 0, "Write needs: [] for a step that needs nothing."),
    effect: keyword("effect", EFFECTS),
    key: keyword("key", KEYS),
    keyTtl: duration("keyTtl"),
    approval: approval.transform((value): WorkflowStep["approval"] =>
      value ? { maxWait: FOREVER, ...given(value) } : false,
    ),
    fires: keyword("fires", FIRES),
    unapproved: flag("unapproved"),
    firstOf: names("firstOf", 2, "Name two or more, of which the first to finish begins this step."),
    next: name("next"),
    oneOf: names("oneOf", 2, "Name two or more places to go; for one, write next."),
    maxVisits: count("maxVisits", { min: 2, max: 20 }),
    items: count("items", { min: 1, max: 8 }),
    errors: keyword("errors", ERRORS),
    retry: countOrForever("retry", { min: 0, max: 100 }),
    retryDelay: duration("retryDelay"),
    timeout: duration("timeout"),
    onError: name("onError"),
    onTimeout: name("onTimeout"),
    undoes: names("undoes", 1, "Name the step that this one compensates.").transform((ids) =>
      ids.length > 1 ? ids : ids[0],
    ),
    tombstone: flag("tombstone"),
  },
  {
    ...IN_RUNTIME,
    ...AT_TOP,
    ...belong(["onReject", "early"], "under approval"),
    maxWait: "under approval, as in approval: { maxWait: 3d }",
  },
  {
    ...{ name: "id", dependsOn: "needs", after: "needs", idempotent: "effect", ttl: "keyTtl", interrupt: "approval" },
    ...{ retries: "retry", maxRetries: "retry", attempts: "retry", maxAttempts: "retry", backoff: "retryDelay" },
    ...{ catch: "onError", onFailure: "onError", compensates: "undoes", undo: "undoes", compensate: "undoes" },
    ...{ choice: "oneOf", choices: "oneOf", switch: "oneOf", goto: "next", race: "firstOf", anyOf: "firstOf" },
    ...{
      forEach: "items",
      map: "items",
      fanOut: "items",
      loop: "maxVisits",
      repeat: "maxVisits",
      maxIterations: "maxVisits",
    },
  },
);

const settings = Object.entries(RUNTIME_FIELDS).map(([field, takes]): [string, z.ZodType<ParamValue>] => {
  if ("choices" in takes) return [field, keyword(field, takes.choices)];
  if ("min" in takes) return [field, count(field, takes)];
  return [field, typeof DEFAULT_RUNTIME[field as keyof WorkflowRuntime] === "boolean" ? flag(field) : duration(field)];
});

const SYNONYMS = { replicas: "workers", concurrency: "workers", duplicates: "deliveries", lock: "claim" };
export const runtimeSchema = fields(
  "the runtime",
  Object.fromEntries([...settings, ["type", keyword("type", TYPES)]]) as Record<string, z.ZodType<ParamValue>>,
  { ...IN_STEP, ...AT_TOP },
  SYNONYMS,
);

const steps = z.preprocess((value, context) => {
  const refuse = (message: string): void => context.addIssue({ code: "custom", message });
  if (!Array.isArray(value)) refuse(`steps must list a step, such as "- id: pay"; ${got(value)}.`);
  else if (value.length > MOST_STEPS) refuse(`There are ${value.length} steps; the limit is ${MOST_STEPS}.`);
  return value;
}, z.array(stepSchema));

export const fileSchema = fields(
  "a workflow",
  {
    name: name("name"),
    draft: flag("draft"),
    from: z.unknown(),
    steps,
    onCancel: name("onCancel"),
    // A `runtime:` whose lines are all commented out sets nothing.
    runtime: runtimeSchema.nullable(),
    version: count("version", { min: 1, max: 1 }),
    $schema: z.unknown(),
  },
  { ...IN_RUNTIME, ...IN_STEP },
  { nodes: "steps", tasks: "steps", jobs: "steps" },
);
