// Workflow files on disk.
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Workflow } from "../../../models/workflow/workflow.ts";
import { RmcError } from "../../base/errors.ts";
import { isPlainObject } from "../../base/show.ts";
import { type InputKind, readText } from "../../host/input-file.ts";
import type { Checkable, FamilyInfo } from "../../model/family.ts";
import { dialectOf } from "./dialects.ts";
import { normalizeWorkflow } from "./normalize.ts";
import { withOverrides } from "./overrides.ts";
import { NEEDS_STEPS, nameOfFile, parseData } from "./parse.ts";
import { byPath, type Locate } from "./problems.ts";
import { spelt } from "./values.ts";

/** A workflow, a state machine or a profile. */
export const WORKFLOW_INPUT: InputKind = { mostBytes: 256 * 1024, code: "bad-workflow", fatal: true };

export async function loadWorkflow(file: string | URL): Promise<Workflow> {
  const path = file instanceof URL ? fileURLToPath(file) : file;
  const { data, locate } = parseData(await readText(path, WORKFLOW_INPUT), path, NEEDS_STEPS);
  return resolveWorkflow(data, locate, dirname(path), nameOfFile(path));
}

/** The workflow that some data describes. A `from` that is a path is read, starting at `folder`. */
export async function resolveWorkflow(data: unknown, locate = byPath, folder = ".", name?: string): Promise<Workflow> {
  const [key, from] = Object.entries(isPlainObject(data) ? data : {}).find(([field]) => spelt(field, ["from"])) ?? [];
  if (key === undefined || typeof from !== "string") return normalizeWorkflow(data, locate, name);
  const path = isAbsolute(from) ? from : join(folder, from);
  const machine = parseData(await readText(path, WORKFLOW_INPUT), path, "A state machine needs StartAt and States.");
  const locateInEither: Locate = (at) => (at[0] === "from" ? machine.locate(at.slice(1)) : locate(at));
  return normalizeWorkflow({ ...(data as object), [key]: machine.data }, locateInEither, name ?? nameOfFile(path));
}

/** The model of a workflow file, as a family that worker threads can build too. Only `verify` can doubt a pass. */
export async function loadWorkflowModel(path: string): Promise<Checkable & FamilyInfo> {
  const workflow = await loadWorkflow(path);
  const familyOf = (changed: Workflow): Checkable & FamilyInfo => dialectOf(changed).family(changed);
  if (!workflow.draft)
    return { ...familyOf(workflow), withSettings: (settings) => familyOf(withOverrides(workflow, settings)) };
  const advice = "Check each step against your code, then remove draft: true. Until then, only rmc verify takes it.";
  throw new RmcError("draft-workflow", `${path} is a draft. ${advice}`);
}
