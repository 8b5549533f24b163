import type { WorkflowState } from "../../../models/workflow/state.ts";
import type { Workflow } from "../../../models/workflow/workflow.ts";
import { RmcError } from "../../base/errors.ts";
import type { CheckOptions } from "../../host/check.ts";
import type { Checkable } from "../../model/family.ts";
import type { Report } from "../../results/reports.ts";
import { dialectOf } from "./dialects.ts";
import { loadWorkflow, resolveWorkflow } from "./load.ts";
import type { VerifyOptions } from "./options.ts";
import { withOverrides } from "./overrides.ts";
import { loadProfile } from "./profile.ts";
import { type WorkflowReport, workflowReport } from "./report.ts";
import type { StateMachineInput, WorkflowInput } from "./schema.ts";
import { suggest } from "./suggest.ts";

/** Runs one search. `purpose` is empty for the workflow itself. */
export type Searcher = (family: Checkable, options: CheckOptions, purpose: string) => Promise<Report>;

export async function verifyWorkflow(
  subject: string | URL | WorkflowInput | StateMachineInput,
  { params = {}, runtime, suggest: suggests, ...options }: Omit<VerifyOptions, "strict">,
  search: Searcher,
): Promise<WorkflowReport> {
  const isFile = typeof subject === "string" || subject instanceof URL;
  const written = isFile ? await loadWorkflow(subject) : await resolveWorkflow(subject);
  if (written.from && runtime !== undefined) {
    throw new RmcError("bad-option", "A state machine runs on Step Functions, and takes no other runtime's profile.");
  }
  const profile = runtime === undefined ? undefined : await loadProfile(runtime);
  const workflow = withOverrides(withOverrides(written, profile?.settings ?? {}), params);

  const isNarrowed = (options.properties?.length ?? 0) > 0;
  const familyOf = (of: Workflow, isLean: boolean): Checkable =>
    dialectOf(of).family(of, { findHolds: of === workflow && !isNarrowed, isLean });
  const searched = await search(familyOf(workflow, true), options, "").catch((error) => {
    // Format 1 of a saved search may hold the whole model of a workflow. It goes on as that.
    if (!(error instanceof RmcError) || error.code !== "checkpoint-mismatch") throw error;
    return search(familyOf(workflow, false), options, "").catch((other) =>
      Promise.reject(other?.code === error.code ? error : other),
    );
  });
  const report = workflowReport(workflow, searched as Report<WorkflowState>, profile, isNarrowed);
  if (!suggests) return report;
  if (report.verdict !== "violated" || report.stoppedBy === "interrupted") {
    return { ...report, suggestions: [], suggestionsComplete: searched.complete };
  }

  const { properties, liveness, bail, checkpoint, checkpointEvery, ...limits } = options;
  const judge = (changed: Workflow): Promise<Report> => search(familyOf(changed, true), limits, "trying changes");
  const isWhole = searched.complete && !isNarrowed && liveness !== false;
  return { ...report, ...(await suggest(workflow, judge, isWhole ? report : undefined)) };
}
