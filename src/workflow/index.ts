// The workflow checker's part of the library. Importing it loads neither the parser nor the model.
import type { WorkflowReport } from "./report.ts";
import type { WorkflowInput } from "./schema.ts";
import type { VerifyOptions } from "./verify.ts";

export { fromLangGraph, type WorkflowDraft } from "./langgraph.ts";
export type { VerifyOptions, WorkflowInput, WorkflowReport };

/** Checks a workflow, given as the path of a YAML or JSON file or as the same data. */
export async function verify(
  workflow: string | URL | WorkflowInput,
  options: VerifyOptions = {},
): Promise<WorkflowReport> {
  return (await import("./verify.ts")).verifyWorkflow(workflow, options);
}
