// Workflow files on disk.
import { createReadStream } from "node:fs";
import { fileURLToPath } from "node:url";
import { type WorkflowFamily, workflowFamily } from "../../../models/workflow/index.ts";
import type { Workflow } from "../../../models/workflow/workflow.ts";
import { messageOf, RmcError } from "../../base/errors.ts";
import { MOST_BYTES, parseWorkflow, tooLarge } from "./parse.ts";

export async function loadWorkflow(file: string | URL): Promise<Workflow> {
  const path = file instanceof URL ? fileURLToPath(file) : file;
  return parseWorkflow(await readText(path), path);
}

/** The model of a workflow file, as a family that worker threads can build too. Only `verify` can doubt a pass. */
export async function loadWorkflowModel(path: string): Promise<WorkflowFamily> {
  const workflow = await loadWorkflow(path);
  if (!workflow.draft) return workflowFamily(workflow);
  const advice = "Check each step against your code, then remove draft: true. Until then, only rmc verify takes it.";
  throw new RmcError("draft-workflow", `${path} is a draft. ${advice}`);
}

/** The text of a small file, in UTF-8 or UTF-16. No more is read than the limit allows. */
export async function readText(path: string): Promise<string> {
  let bytes: Buffer;
  try {
    bytes = Buffer.concat(await createReadStream(path, { end: MOST_BYTES }).toArray());
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") throw new RmcError("no-such-file", `There is no file at ${path}.`);
    throw new RmcError(
      "cannot-read",
      `Cannot read ${path}: ${code === "EISDIR" ? "it is a folder" : messageOf(error)}.`,
    );
  }
  if (bytes.length > MOST_BYTES) throw tooLarge(path);
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const line = new TextDecoder(encoding).decode(bytes).split("\ufffd")[0].split("\n").length;
    throw new RmcError("bad-workflow", `${path}, line ${line}: This is not UTF-8 or UTF-16 text. Save it as UTF-8.`);
  }
}

/** By the byte order mark, or else by the zero byte in a first character that is ASCII. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  return (first === 0xff && second === 0xfe) || second === 0 ? "utf-16le" : "utf-8";
}
