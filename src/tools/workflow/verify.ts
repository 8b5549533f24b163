import { type WorkflowFamily, workflowFamily } from "../../../models/workflow/index.ts";
import type { WorkflowState } from "../../../models/workflow/state.ts";
import type { Workflow } from "../../../models/workflow/workflow.ts";
import type { CheckOptions } from "../../host/check.ts";
import type { Report } from "../../results/reports.ts";
import { loadWorkflow } from "./load.ts";
import { normalizeWorkflow } from "./normalize.ts";
import type { VerifyOptions } from "./options.ts";
import { withOverrides } from "./overrides.ts";
import { loadProfile } from "./profile.ts";
import { type WorkflowReport, workflowReport } from "./report.ts";
import type { WorkflowInput } from "./schema.ts";
import { suggest } from "./suggest.ts";

/** Runs one search. `purpose` is empty for the workflow itself. */
export type Searcher = (family: WorkflowFamily, options: CheckOptions, purpose: string) => Promise<Report>;

export async function verifyWorkflow(
  subject: string | URL | WorkflowInput,
  { params = {}, runtime, suggest: suggests, ...options }: Omit<VerifyOptions, "strict">,
  search: Searcher,
): Promise<WorkflowReport> {
  const isFile = typeof subject === "string" || subject instanceof URL;
  const written = isFile ? await loadWorkflow(subject) : normalizeWorkflow(subject);
  const profile = runtime === undefined ? undefined : await loadProfile(runtime);
  const workflow = withOverrides(withOverrides(written, profile?.settings ?? {}), params);

  const isNarrowed = (options.properties?.length ?? 0) > 0;
  const searched = await search(workflowFamily(workflow, !isNarrowed), options, "");
  const report = workflowReport(workflow, searched as Report<WorkflowState>, profile);
  if (!suggests) return report;
  if (report.verdict !== "violated" || report.stoppedBy === "interrupted") {
    return { ...report, suggestions: [], suggestionsComplete: searched.complete };
  }

  const { properties, liveness, bail, checkpoint, checkpointEvery, ...limits } = options;
  const judge = (changed: Workflow): Promise<Report> => search(workflowFamily(changed), limits, "trying changes");
  const isWhole = searched.complete && !isNarrowed && liveness !== false;
  return { ...report, ...(await suggest(workflow, judge, isWhole ? report : undefined)) };
}
