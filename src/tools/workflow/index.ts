// The workflow checker's part of the library. Importing it loads neither the parser nor the model.
import { refuseStray } from "../../base/options.ts";
import { underStrict } from "../../results/warnings.ts";
import type { VerifyOptions } from "./options.ts";
import type { WorkflowReport } from "./report.ts";
import type { WorkflowInput } from "./schema.ts";

export { fromLangGraph, type WorkflowDraft } from "./langgraph.ts";
export type { VerifyOptions, WorkflowInput, WorkflowReport };

/** Checks a workflow, given as the path of a YAML or JSON file or as the same data. */
export async function verify(
  workflow: string | URL | WorkflowInput,
  options: VerifyOptions = {},
  ...stray: never[]
): Promise<WorkflowReport> {
  refuseStray(stray, { owner: "verify" });
  (await import("./options.ts")).checkVerifyOptions(options);
  const { strict, ...rest } = options;
  return underStrict(await (await import("./verify.ts")).verifyWorkflow(workflow, rest), strict);
}
