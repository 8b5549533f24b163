// Workflow files on disk.
import { fileURLToPath } from "node:url";
import { type WorkflowFamily, workflowFamily } from "../../../models/workflow/index.ts";
import type { Workflow } from "../../../models/workflow/workflow.ts";
import { RmcError } from "../../base/errors.ts";
import { type InputKind, readText } from "../../host/input-file.ts";
import { parseWorkflow } from "./parse.ts";

/** A workflow or a profile. */
export const WORKFLOW_INPUT: InputKind = { mostBytes: 256 * 1024, code: "bad-workflow", fatal: true };

export async function loadWorkflow(file: string | URL): Promise<Workflow> {
  const path = file instanceof URL ? fileURLToPath(file) : file;
  return parseWorkflow(await readText(path, WORKFLOW_INPUT), path);
}

/** The model of a workflow file, as a family that worker threads can build too. Only `verify` can doubt a pass. */
export async function loadWorkflowModel(path: string): Promise<WorkflowFamily> {
  const workflow = await loadWorkflow(path);
  if (!workflow.draft) return workflowFamily(workflow);
  const advice = "Check each step against your code, then remove draft: true. Until then, only rmc verify takes it.";
  throw new RmcError("draft-workflow", `${path} is a draft. ${advice}`);
}
