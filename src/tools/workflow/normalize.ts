// From what a user wrote to a workflow: defaults are filled in, and the steps are checked against each other.
import { DEFAULT_RUNTIME, type Workflow } from "../../../models/workflow/workflow.ts";
import { isPlainObject } from "../../base/show.ts";
import { readMachine } from "./machine/read.ts";
import { byPath, type Locate, readWith, refusal } from "./problems.ts";
import { fileSchema } from "./schema.ts";
import { readSteps } from "./steps/read.ts";
import { given } from "./values.ts";

/** `data` may be a bare state machine. `name` is for a workflow that gives none. */
export function normalizeWorkflow(data: unknown, locate: Locate = byPath, name = "workflow"): Workflow {
  const has = (key: string): boolean => isPlainObject(data) && Object.hasOwn(data, key);
  if (has("StartAt") || has("States")) return normalizeWorkflow({ from: data }, (path) => locate(path.slice(1)), name);
  if (has("Resources")) {
    const message = "This is a CloudFormation template. Save the state machine's Definition as a file of its own.";
    throw refusal([{ path: ["Resources"], message }], locate);
  }
  const file = readWith(fileSchema, withoutExtensions(data), locate);
  const head = { name: file.name ?? name, ...(file.draft && { draft: true }) };
  const written = { steps: file.steps ?? [], onCancel: file.onCancel, runtime: given(file.runtime ?? {}) };
  if (file.from !== undefined) return { ...head, ...readMachine(file.from, written, locate) };
  if (written.steps.length === 0) {
    const message = `${file.steps ? "steps must list a step" : "A workflow needs steps"}, such as "steps: [{ id: pay }]".`;
    throw refusal([{ path: ["steps"], message }], locate);
  }
  const { onCancel } = file;
  const runtime = { ...DEFAULT_RUNTIME, ...written.runtime };
  return { ...head, steps: readSteps(written, locate), ...given({ onCancel }), runtime };
}

/** A top-level key that starts with "x-" is the user's own, usually a home for anchors. */
function withoutExtensions(data: unknown): unknown {
  return isPlainObject(data) ? Object.fromEntries(Object.entries(data).filter(([key]) => !/^x-/i.test(key))) : data;
}
